"""report.html: gathers what the page shows. The templates lay it out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from markupsafe import Markup

from harness.evaluation.statistics import LEVEL
from harness.report import formats, grids, provenance, tables, verdict
from harness.report.leaderboard import Board, Standing, boards_of, deciding_board
from harness.report.page import render_page
from harness.report.palette import Style, trial_styles
from harness.report.plots import comparisons, costs
from harness.report.plots.chart import NARROW, WIDE, Chart
from harness.report.plots.curves import learning_curves
from harness.report.plots.gallery import Gallery, gallery_in
from harness.report.plots.profile import data_profile
from harness.results.records import Results

#: More algorithms than this make a tangle of lines under a key that is longer than its plot.
_MOST_LINES = 25


@dataclass(frozen=True)
class Highlight:
    """An algorithm that is singled out under the answer."""

    title: str
    label: str
    facts: list[str]


@dataclass(frozen=True)
class BoardPlots:
    #: Each as a wide drawing and as one for phones.
    accuracy: list[tuple[Markup, Markup]]
    curves: list[Markup]
    tunings: list[Markup]
    sweeps: list[Markup]
    breakdowns: list[Markup]
    memory: list[Markup]


def html_report(results: Results, plots_folder: Path) -> str:
    """The page. Its plots are also saved in `plots_folder`."""
    boards, styles = boards_of(results), trial_styles(results.trials)
    with gallery_in(plots_folder) as gallery:
        plots = [_draw(results, board, styles, gallery) for board in boards]
        profiles = [[*map(gallery.add, data_profile(dataset))] for dataset in results.datasets]
    return render_page(
        "report.html.jinja",
        results=results,
        boards=list(zip(boards, plots, strict=True)),
        opening=deciding_board(board for board in boards if board.dataset is boards[0].dataset),
        overview=tables.overview_columns(boards) if len(boards) > 1 else [],
        datasets=list(zip(results.datasets, profiles, strict=True)),
        suite=provenance.suite_text(results),
        styles=styles,
        level=f"{LEVEL:.0%}",
        fewest_rows=comparisons.FEWEST_ROWS,
        most_lines=_MOST_LINES,
        highlights=_highlights,
        interval_bars=_interval_bars,
        grids=grids,
        provenance=provenance,
        tables=tables,
        verdict=verdict,
    )


def _draw(results: Results, board: Board, styles: Mapping[str, Style], gallery: Gallery) -> BoardPlots:
    def added(charts: Iterable[Chart | None]) -> list[Markup]:
        return [gallery.add(chart) for chart in charts if chart]

    accuracy: list[tuple[Markup, Markup]] = []
    for metric in board.leading_metrics:
        wide, narrow = (costs.accuracy_against_time(board, metric, styles, width) for width in (WIDE, NARROW))
        accuracy += zip(added(wide), [gallery.add(chart, saved=False) for chart in narrow], strict=True)
    tunings = grids.tunings(board, results.metrics)
    top = replace(board, standings=board.standings[:_MOST_LINES])
    return BoardPlots(
        accuracy=accuracy,
        curves=added(learning_curves(top, styles)),
        tunings=added(comparisons.tuning_chart(board, grid, styles) for grid in tunings),
        sweeps=added(comparisons.sweep_chart(board, grid, styles) for grid in grids.sweeps(board)),
        breakdowns=added(comparisons.breakdown_chart(top, grid, styles) for grid in grids.breakdowns(top)),
        memory=added([costs.peak_memory(top, styles)]),
    )


def _highlights(board: Board) -> list[Highlight]:
    """The most accurate, the fastest that is as good or else the runner-up, and the fastest ranked."""
    if len(board.ranked) < 2:
        return []
    metric, best = board.metrics[0], board.ranked[0]
    titles = {best: "Most accurate"}
    if quick := verdict.fastest(board):
        titles.setdefault(quick, "Fastest that is as good")
    if not verdict.as_good(board):
        titles[board.ranked[1]] = "Runner-up"
    if front := board.pareto_front(metric):
        titles.setdefault(
            front[0],
            "Fastest of all" if len(board.ranked) == len(board.standings) else "Fastest that is ranked",
        )

    def facts(row: Standing) -> list[str]:
        score, top = row.scores[metric.name].mean, best.scores[metric.name].mean
        accuracy = f"{metric.name} {tables.score_cell(board, row, metric).text}"
        if score != top and top:
            accuracy += f", {formats.percent(abs(score / top - 1))} worse"
        return [accuracy, f"fits in {verdict.fit_time(row)}"] if row.fit_seconds else [accuracy]

    return [Highlight(title, row.label, facts(row)) for row, title in titles.items()]


def _interval_bars(board: Board) -> dict[str, tuple[float, float]]:
    """By label, the first metric's interval as its left edge and width, in percent of their common span."""
    scores = {row.label: row.scores[board.metrics[0].name] for row in board.ranked}
    ends = {label: (s.mean - s.margin, s.mean + s.margin) for label, s in scores.items() if s.margin}
    if not ends:
        return {}
    start, stop = min(low for low, _ in ends.values()), max(high for _, high in ends.values())
    scale = 100 / (stop - start or 1)
    return {label: ((low - start) * scale, (high - low) * scale) for label, (low, high) in ends.items()}
