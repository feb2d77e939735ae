"""history.html: the steps in a table, then a small chart for each measure of each case."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness.regression.history import History, Series, Step
from harness.regression.runs import Case, Run
from harness.regression.summary import amount, case_title, difference
from harness.report.page import render_page
from harness.report.palette import COLOURS, GRID, INK, MUTED
from harness.report.plots.scales import from_zero, linear
from harness.report.tables import text_column

_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 384, 52, 176


@dataclass(frozen=True)
class _Mark:
    x: float
    y: float
    text: str
    verdict: str = ""


@dataclass(frozen=True)
class _Chart:
    title: str
    ticks: list[_Mark]
    #: Points, by colour.
    lines: list[tuple[str, list[_Mark]]]
    steps: list[_Mark]
    failures: list[_Mark]


def history_page(history: History) -> str:
    sections: dict[Case, list[_Chart]] = {case: [] for run in history.runs for case in run.cases}
    for series in history.series:
        sections[series.case].append(_chart(series, history.runs))
    rows = list(_step_rows(history))[::-1]
    headings = ("run", "verdict", "case", "measure", "change", "from", "to")
    return render_page(
        "history.html.jinja",
        [Path(__file__).with_name("templates")],
        runs=[_name(run) for run in history.runs],
        steps=[text_column(heading, list(texts)) for heading, *texts in zip(headings, *rows, strict=True)],
        sections={_title(case, history): charts for case, charts in sections.items()},
        skipped=history.skipped,
        styles={},
        frame=(_LEFT, _RIGHT, _TOP, _BOTTOM),
        colours={"grid": GRID, "ink": INK, "muted": MUTED},
    )


def step_sentences(history: History) -> list[str]:
    return [
        f"{verdict} at {run}: {case}: {measure} {change}, from {before} to {after}"
        for run, verdict, case, measure, change, before, after in _step_rows(history)
    ]


def _step_rows(history: History) -> Iterator[tuple[str, ...]]:
    steps = [(step, series) for series in history.series for step in series.steps]
    for step, series in sorted(steps, key=lambda pair: pair[0].run):
        yield (
            *(_name(history.runs[step.run]), step.verdict, _title(series.case, history), series.measure),
            *(_size(series, step), amount(series.kind, step.before), amount(series.kind, step.after)),
        )


def _name(run: Run) -> str:
    if run.commit is None:
        return f"{run.started:%Y-%m-%d %H:%M}"
    return run.commit[:8] + ("+" if run.dirty else "")


def _title(case: Case, history: History) -> str:
    return case_title(case, next(run for run in reversed(history.runs) if case in run.cases))


def _size(series: Series, step: Step) -> str:
    return difference(series.kind, step.before, step.after - step.before)


def _chart(series: Series, runs: list[Run]) -> _Chart:
    written = partial(amount, series.kind)
    values = [value for line in series.lines.values() for value in line.values.values()]
    # Costs start from zero, so that noise does not look like a cliff.
    scale = linear("", values) if series.kind == "accuracy" else from_zero("", max(values), written)

    def x(run: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (run + 0.5) / len(runs), 1)

    def y(value: float) -> float:
        return round(_BOTTOM + (_TOP - _BOTTOM) * float(scale.share(value)), 1)

    def point(at: int, value: float) -> _Mark:
        return _Mark(x(at), y(value), f"{written(value)} at {_name(runs[at])}\n{runs[at].label}")

    return _Chart(
        series.measure,
        ticks=[_Mark(_LEFT, y(value), label if value else "0") for value, label in scale.ticks],
        lines=[
            (COLOURS[number % len(COLOURS)], [point(*each) for each in line.values.items()])
            for number, line in enumerate(series.lines.values())
        ],
        steps=[
            _Mark(x(step.run - 0.5), _TOP, _size(series, step), step.verdict)
            for step in sorted(series.steps, key=lambda step: step.run)
        ],
        failures=[
            _Mark(x(at), _BOTTOM, f"{_name(run)}: {run.cases[series.case].failure}")
            for at, run in enumerate(runs)
            if series.case in run.cases and run.cases[series.case].failure
        ],
    )
