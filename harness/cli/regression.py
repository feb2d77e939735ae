"""`harness compare`, `harness gate` and `harness history`."""

import os
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from harness.cli.options import Threads

if TYPE_CHECKING:
    from harness.regression.comparison import Comparison

Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the verdicts as Markdown.")]

_SAVED = "A run's folder, its results.json, or a JSON file from pytest-benchmark."


class Only(StrEnum):
    accuracy = "accuracy"
    time = "time"
    memory = "memory"


def compare(
    base: Annotated[Path, typer.Argument(help=_SAVED)],
    new: Annotated[Path, typer.Argument(help="The same, for the run to judge.")],
    only: Annotated[list[Only] | None, typer.Option(help="Judge only this. May be repeated.")] = None,
    thresholds: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="YAML with a `thresholds:` key.", show_default="those of NEW's suite"
        ),
    ] = None,
    markdown: Markdown = None,
) -> None:
    """Judge saved results against earlier ones, on accuracy, time and memory."""
    from harness.regression.comparison import KINDS, compare_runs
    from harness.regression.runs import read_run, read_thresholds

    before, after = read_run(base), read_run(new)
    if thresholds:
        after.thresholds = read_thresholds(thresholds)
    _conclude(compare_runs(before, after, [kind for kind in KINDS if not only or kind in only]), markdown)


def gate(
    suite: Annotated[Path, typer.Argument(help="A suite, or a bundled suite's name.")],
    base: Annotated[str, typer.Option(metavar="REF", help="The git commit, branch or tag to compare with.")],
    budget: Annotated[float, typer.Option(min=0, help="The most seconds to sample for, builds aside.")] = 90,
    threads: Threads = None,
    project: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The package to build.", show_default="the one around the suite"),
    ] = None,
    markdown: Markdown = None,
) -> None:
    """Build a git ref and the working tree, run them in turn, and fail if the working tree is worse."""
    from harness.regression.gate import run_gate
    from harness.regression.sides import SideError, samplers

    def note(message: str) -> None:
        typer.echo(message, err=True)

    try:
        with samplers(suite, base, project, threads, note) as sides:
            comparison = run_gate(*sides, budget, note)
    except SideError as error:
        note(f"error: {error}")
        raise typer.Exit(error.exit_status) from None
    _conclude(comparison, markdown)


def history(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder with saved results, at any depth.")],
    out: Annotated[
        Path | None, typer.Option(help="The page to write.", show_default="DIR/history.html")
    ] = None,
) -> None:
    """Draw accuracy, time and memory across commits, and mark the steps."""
    from harness.regression.history import read_history
    from harness.regression.history_page import history_page, step_sentences
    from harness.report.formats import counted, printable

    found = read_history(folder)
    for reason in found.skipped:
        typer.echo(printable(f"Left out {reason}"), err=True)
    page = out or folder / "history.html"
    _write(page, history_page(found))
    for sentence in step_sentences(found):
        typer.echo(printable(sentence))
    typer.echo(f"Wrote {counted(len(found.runs), 'run')} to {page}")


def _conclude(comparison: "Comparison", markdown: Path | None) -> NoReturn:
    from rich.console import Console

    from harness.regression.summary import markdown_comparison, print_comparison

    console = Console()
    if not console.is_terminal:
        console.width = 200  # A log has no edge at which to fold a table.
    print_comparison(comparison, console)
    text = markdown_comparison(comparison)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        with Path(summary).open("a", encoding="utf-8") as file:
            file.write(f"{text}\n")
    if markdown and markdown != Path(summary or ""):
        _write(markdown, text)
    raise typer.Exit(comparison.exit_status)


def _write(file: Path, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text, "utf-8")
