"""A line for each algorithm across the values of a parameter, or across kinds of test row."""

import textwrap
from collections.abc import Mapping

from harness.report.grids import Grid, band_start
from harness.report.leaderboard import Board
from harness.report.palette import INK, Style
from harness.report.plots import scales
from harness.report.plots.chart import Chart
from harness.report.plots.costs import board_source
from harness.report.plots.scales import Scale

#: A kind of row with fewer is mostly noise, which would set the scale of the whole plot.
FEWEST_ROWS = 30


def sweep_chart(board: Board, grid: Grid, styles: Mapping[str, Style]) -> Chart:
    x, places = scales.parameter_scale(grid.by, grid.values)
    return _chart(f"{grid.metric.name} against {grid.by}", "on the test rows", board, grid, styles, x, places)


def tuning_chart(board: Board, grid: Grid, styles: Mapping[str, Style]) -> Chart:
    x, places = scales.parameter_scale(f"{grid.by} (ringed: chosen)", grid.values)
    return _chart(f"Tuning {grid.by}", "on validation rows", board, grid, styles, x, places)


def breakdown_chart(board: Board, grid: Grid, styles: Mapping[str, Style]) -> Chart:
    large = [kind for kind in grid.values if grid.rows[kind] >= FEWEST_ROWS]
    kinds = large if len(large) > 1 else grid.values
    starts = [start for kind in kinds if (start := band_start(kind)) is not None]
    if len(starts) == len(kinds):
        # Ticks at the bands' edges need less room than their names.
        edges = [(place - 0.5, scales.plain(start)) for place, start in enumerate(starts)]
        x = Scale(f"training rows of the {grid.by.split()[0]}", -0.5, len(kinds) - 0.5, edges)
    else:
        x = scales.categories("kind of test row", [textwrap.fill(kind, 10) for kind in kinds])
    places = {kind: float(place) for place, kind in enumerate(kinds)}
    return _chart(f"{grid.metric.name} by {grid.by}", "on the test rows", board, grid, styles, x, places)


def _chart(
    title: str,
    rows: str,
    board: Board,
    grid: Grid,
    styles: Mapping[str, Style],
    x: Scale,
    places: Mapping[str, float],
) -> Chart:
    along = sorted(places, key=places.__getitem__)
    lines = {series.name: [value for value in along if value in series.points] for series in grid.series}
    drawn = [series for series in grid.series if lines[series.name]]
    y = scales.linear(
        f"{grid.metric.name} {rows}", [s.points[value][0] for s in drawn for value in lines[s.name]]
    )
    # The rows of a sweep are shades of one colour, and their line takes the middle one.
    key = {s.name: styles[s.points[lines[s.name][len(lines[s.name]) // 2]][1]] for s in drawn}
    chart = Chart(title, board_source(board), x, y, key)
    for series in reversed(drawn):
        values, style = lines[series.name], key[series.name]
        xs = chart.x([places[value] for value in values])
        ys = chart.y([series.points[value][0] for value in values])
        # Many values come from a search, where the other parameters jump about between neighbours.
        if len(values) <= 12:
            chart.curve(xs, ys, style)
        chart.markers(xs, ys, style)
        if chosen := [place for place, value in enumerate(values) if value in series.chosen]:
            chart.line(xs[chosen], ys[chosen], INK, style, marker=("o", 15))
    return chart
