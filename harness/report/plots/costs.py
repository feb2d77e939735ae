"""What accuracy costs: fit time, with the Pareto front, and memory."""

from collections.abc import Mapping

import numpy as np

from harness.report import formats
from harness.report.leaderboard import Board, Standing
from harness.report.palette import MUTED, TIE_BAND, Style
from harness.report.plots import scales
from harness.report.plots.chart import NARROW, Chart, Source
from harness.report.plots.labels import NEAR, Boxes, nearest_edge, place_labels
from harness.report.plots.lettering import LINE, SIZE, shortened, text_width
from harness.report.plots.marks import Points
from harness.report.verdict import CACHED
from harness.results.records import MetricRecord

#: This many algorithms in this share of the height make a crowd.
_CROWD, _CROWD_HEIGHT = 8, 0.2
_MOST_NAMED = 30


def board_source(board: Board) -> Source:
    return Source(f"{board.dataset.name}, {board.split}", board.dataset.synthetic)


def accuracy_against_time(
    board: Board, metric: MetricRecord, styles: Mapping[str, Style], width: int
) -> list[Chart]:
    """One chart, and a close-up after it if the leaders are too crowded to be named there."""
    rows = [row for row in board.ordered_by(metric) if row.comparable_seconds]
    if not rows:
        return []
    gaps = [row.badness(metric) - rows[0].badness(metric) for row in rows]
    crowd = [row for row, gap in zip(rows, gaps, strict=True) if gap < _CROWD_HEIGHT * gaps[-1]]
    title = f"{metric.name} against fit time"
    if len(crowd) < _CROWD:
        return [_scatter(title, board, metric, rows, rows, styles, width)]
    return [
        _scatter(title, board, metric, rows, [rows[0], *rows[len(crowd) :]], styles, width),
        _scatter(f"The best {len(crowd)}, close up: {title}", board, metric, crowd, crowd, styles, width),
    ]


def _scatter(
    title: str,
    board: Board,
    metric: MetricRecord,
    rows: list[Standing],
    named: list[Standing],
    styles: Mapping[str, Style],
    width: int,
) -> Chart:
    times, scores = [row.fit_seconds or 0 for row in rows], [row.scores[metric.name].mean for row in rows]
    front = [row for row in board.pareto_front(metric) if row in rows]
    named = sorted(named, key=lambda row: row not in front)[:_MOST_NAMED]
    cached = f"; {CACHED} cached" if any(row.cached for row in rows) else ""
    better = "higher" if metric.higher_is_better else "lower"
    headroom = max(scores) + 0.06 * (max(scores) - min(scores))  # For labels above the topmost points.
    chart = Chart(
        title,
        board_source(board),
        scales.logarithmic(f"fit time (log scale{cached})", times, scales.seconds),
        scales.linear(f"{metric.name} ({better} is better)", [*scores, headroom]),
        width=width,
        plot_height=max(min(140 + 30 * len(rows), 340), len(named) * (26 if width == NARROW else 18)),
    )
    points = np.column_stack([chart.x(times), chart.y(scores)])
    _shade_ties(chart, rows, metric, points)
    steps = _draw_front(chart, points[[rows.index(row) for row in front]])

    size, room = SIZE if width == NARROW else 12.5, 0.8 * min(chart.right - chart.left, 400)
    texts = {row: shortened(row.label, room, size, row in front) + f" {CACHED}" * row.cached for row in named}
    widths = {rows.index(row): text_width(text, size, row in front) + 4 for row, text in texts.items()}
    area = np.array([chart.left + 2, chart.top - 4, chart.right, chart.bottom - 1])
    for index, box in place_labels(points, widths, LINE + 1, area, steps).items():
        row = rows[index]
        _draw_label(chart, texts[row], box, points[index], styles[row.label], size, bold=row in front)
    for row, (x, y) in reversed(list(zip(rows, points, strict=True))):
        chart.markers([x], [y], styles[row.label], size=11, hollow=row.cached)
    return chart


def _draw_label(
    chart: Chart, text: str, box: Boxes, point: Points, style: Style, size: float, bold: bool
) -> None:
    end = nearest_edge(box, point)
    if np.linalg.norm(end - point) > NEAR:
        chart.line([point[0], end[0]], [point[1], end[1]], style.colour, style, width=0.7)
    # A browser may draw the text narrower than its box, so it is anchored at the side nearest its point.
    left, top, right, bottom = box
    anchors = {"left": left + 2, "center": (left + right) / 2, "right": right - 2}
    align = min(anchors, key=lambda side: abs(anchors[side] - point[0]))
    chart.text(anchors[align], (top + bottom) / 2, text, align, size=size, bold=bold, style=style)


def _shade_ties(chart: Chart, rows: list[Standing], metric: MetricRecord, points: Points) -> None:
    """From the best as far as every score is as good."""
    equal = [row.scores[metric.name].best or row.scores[metric.name].tied for row in rows]
    if len(heights := points[: [*equal, False].index(False), 1]) > 1:
        chart.box([chart.left, chart.right], [heights.min() - 2, heights.max() + 2], TIE_BAND)


def _draw_front(chart: Chart, front: Points) -> Boxes:
    """Steps that give the best score within each fit time. Returns a box round each stroke."""
    if len(front) < 2:
        return np.zeros((0, 4))
    corners = np.column_stack(
        [np.append(np.repeat(front[:, 0], 2)[1:], chart.right), np.repeat(front[:, 1], 2)]
    )
    chart.line(corners[:, 0], corners[:, 1], MUTED, dashed=True)
    return np.hstack([np.minimum(corners[:-1], corners[1:]) - 1, np.maximum(corners[:-1], corners[1:]) + 1])


def peak_memory(board: Board, styles: Mapping[str, Style]) -> Chart | None:
    peaks = {row: peak for row in board.standings if row.whole and (peak := row.cost("peak_memory_mb"))}
    if max(peaks.values(), default=0) < 1:
        return None  # Less than a megabyte is the allocator's noise.
    rows = sorted(peaks, key=peaks.__getitem__, reverse=True)
    chart = Chart(
        "Peak memory",
        board_source(board),
        scales.from_zero("MB", 1.5 * peaks[rows[0]]),
        scales.categories("", [row.label for row in rows]),
        plot_height=22 * len(rows) + 6,
    )
    for place, row in enumerate(rows):
        end, middle, style = chart.x(peaks[row]), chart.y(place), styles[row.label]
        chart.box([chart.left, end], [middle - 7, middle + 7], style.colour, style)
        chart.text(end + 4, middle, formats.memory(peaks[row]).removesuffix(" MB"), colour=MUTED, style=style)
    return chart
