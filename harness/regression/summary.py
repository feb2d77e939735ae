"""A comparison in words: as a terminal table, and as Markdown for a pull request."""

from collections import Counter
from collections.abc import Iterator

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.regression.comparison import Comparison, Finding, Kind
from harness.regression.runs import FIRST_MEMORY, MEMORY, PHASES, TIME, Case, Run
from harness.report.escaping import markdown_text
from harness.report.formats import counted, decimals, listed, printable, ratio, significant

_HEADINGS = ("Base", "New", "Change", "Interval", "Verdict")
_DETAIL_OF = dict.fromkeys(PHASES, TIME) | {FIRST_MEMORY: MEMORY}
_STYLES = {"regressed": "bold red", "failed": "bold red", "improved": "green", "inconclusive": "yellow"}


def amount(kind: Kind, value: float) -> str:
    if kind == "accuracy":
        return f"{value:.{decimals([value])}f}"
    if kind == "memory":
        return f"{significant(value)} MB"
    unit, size = ("s", 1) if value >= 1 else ("ms", 1e-3) if value >= 1e-3 else ("us", 1e-6)
    return f"{significant(value / size)} {unit}"


def difference(kind: Kind, base: float, change: float) -> str:
    """A metric's change as an amount; a cost's as a percentage, or a factor once it has doubled."""
    if kind == "accuracy":
        return f"{change:+z.{decimals([base])}f}"
    if change > 1000 * base:
        return f"+{amount(kind, change)}"
    share = change / base if base else 0.0
    return f"{share:+z.1%}" if share < 1 else ratio(1 + share)


def case_title(case: Case, run: Run) -> str:
    return f"{case}, synthetic" if case.dataset in run.synthetic else str(case)


def headline(comparison: Comparison) -> str:
    """Counts each case once, by the verdict that matters most."""
    cases: dict[Case, str] = dict.fromkeys(comparison.failures, "failed")
    for verdict in ("regressed", "improved", "inconclusive", "unchanged"):
        for finding in comparison.having(verdict):
            cases.setdefault(finding.case, verdict)
    told = ", ".join(
        f"{counted(count, 'case')} {verdict}" for verdict, count in Counter(cases.values()).items()
    )
    if comparison.exit_status == 3:
        return "Nothing could be compared."
    return f"{'Failed' if comparison.exit_status else 'Passed'}: {told}."


def print_comparison(comparison: Comparison, console: Console) -> None:
    console.print(Text(printable(_subject(comparison)), "dim"), soft_wrap=True)
    for title, rows in _tables(comparison):
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=0)
        table.add_column("Case", overflow="fold")
        table.add_column("Measure", no_wrap=True)
        for heading in _HEADINGS:
            table.add_column(heading, justify="left" if heading == "Verdict" else "right", no_wrap=True)
        for *cells, verdict in rows:
            table.add_row(*(Text(printable(cell)) for cell in cells), Text(verdict, _STYLES.get(verdict, "")))
        console.print(Text(f"\n{printable(title)}\n" if title else "", "bold"))
        console.print(table)
    console.print()
    for note in _notes(comparison):
        console.print(Text(printable(note), "dim"), soft_wrap=True)
    for verdict, sentence in _changes(comparison):
        console.print(Text(printable(f"{verdict}: {sentence}"), _STYLES[verdict]), soft_wrap=True)
    console.print(Text(headline(comparison), "bold"), soft_wrap=True)


def markdown_comparison(comparison: Comparison) -> str:
    changes = [f"- **{verdict}**: {markdown_text(sentence)}" for verdict, sentence in _changes(comparison)]
    blocks = [f"### {headline(comparison)}", markdown_text(_subject(comparison)), "\n".join(changes)]
    blocks += map(markdown_text, _notes(comparison))
    for title, rows in _tables(comparison):
        lines = [" | ".join(("Case", "Measure", *_HEADINGS)), ":-- | :-- | --: | --: | --: | --: | :--"]
        for *cells, verdict in rows:
            marked = f"**{verdict}**" if verdict == "regressed" else verdict
            lines.append(" | ".join([*map(markdown_text, cells), marked]))
        blocks += [title and f"#### {markdown_text(title)}", "\n".join(f"| {line} |" for line in lines)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _subject(comparison: Comparison) -> str:
    return f"Base: {comparison.base.label}. New: {comparison.new.label}."


def _tables(comparison: Comparison) -> Iterator[tuple[str, list[tuple[str, ...]]]]:
    """A title and rows for each data set and split. A detail has a row only if it adds something."""
    tables: dict[str, list[tuple[str, ...]]] = {}
    verdicts = {(finding.case, finding.measure): finding.verdict for finding in comparison.findings}
    for finding in comparison.findings:
        case, kind = finding.case, finding.kind
        if whole := _DETAIL_OF.get(finding.measure):
            explained = finding.verdict == "inconclusive" == verdicts.get((case, whole))
            if explained or finding.verdict == "unchanged":
                continue
        synthetic = ", synthetic" if case.dataset in comparison.new.synthetic else ""
        title = f"{case.dataset} ({case.split}){synthetic}" if case.dataset else ""
        estimate, low, high = (difference(kind, finding.base, bound) for bound in finding.change)
        tables.setdefault(title, []).append(
            (
                *(case.algorithm, finding.measure, amount(kind, finding.base), amount(kind, finding.new)),
                *(estimate, "" if low == high else f"{low} to {high}", finding.verdict),
            )
        )
    yield from tables.items()


def _changes(comparison: Comparison) -> Iterator[tuple[str, str]]:
    for case, cause in comparison.failures.items():
        yield "failed", f"{case_title(case, comparison.new)}: {cause}"
    for verdict in ("regressed", "improved"):
        by_case: dict[Case, list[str]] = {}
        for finding in comparison.having(verdict):
            by_case.setdefault(finding.case, []).append(_change(finding))
        for case, changes in by_case.items():
            yield verdict, f"{case_title(case, comparison.new)}: {'; '.join(changes)}"


def _change(finding: Finding) -> str:
    kind, base = finding.kind, finding.base
    change = difference(kind, base, finding.change.estimate)
    return f"{finding.measure} {change}, from {amount(kind, base)} to {amount(kind, finding.new)}"


def _notes(comparison: Comparison) -> Iterator[str]:
    for reason, cases in comparison.omissions.items():
        yield f"{reason}: {listed(map(str, cases))}."
    if doubtful := comparison.having("inconclusive"):
        names = listed(dict.fromkeys(finding.case.algorithm for finding in doubtful))
        kinds = listed(dict.fromkeys(finding.kind for finding in doubtful))
        cure = "A larger --budget" if comparison.paired else "More repeats in the suite, or the gate,"
        yield f"Inconclusive, which passes: the {kinds} of {names}. {cure} may settle it."
