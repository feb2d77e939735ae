"""What accuracy costs: fit time, with the Pareto front, and memory."""

from collections.abc import Mapping

import numpy as np

from harness.report import formats
from harness.report.leaderboard import Board, Standing
from harness.report.palette import MUTED, TIE_BAND, Style
from harness.report.plots import scales
from harness.report.plots.chart import NARROW, Chart, Source
from harness.report.plots.labels import NEAR, Boxes, Points, nearest_edge, place_labels
from harness.report.plots.lettering import LINE, SIZE, shortened, text_width
from harness.report.verdict import CACHED
from harness.results.records import MetricRecord


def board_source(board: Board) -> Source:
    return Source(f"{board.dataset.name}, {board.split}", board.dataset.synthetic)


def metric_title(metric: MetricRecord) -> str:
    return f"{metric.name} ({'higher' if metric.higher_is_better else 'lower'} is better)"


def accuracy_against_time(
    board: Board, metric: MetricRecord, styles: Mapping[str, Style], width: int
) -> Chart | None:
    rows = [row for row in board.ordered_by(metric) if row.comparable_seconds]
    if not rows:
        return None
    times, scores = [row.fit_seconds or 0 for row in rows], [row.scores[metric.name].mean for row in rows]
    cached = f"; {CACHED} cached" if any(row.cached for row in rows) else ""
    chart = Chart(
        f"{metric.name} against fit time",
        board_source(board),
        scales.logarithmic(f"fit time (log scale{cached})", times, scales.seconds),
        scales.linear(metric_title(metric), scores),
        width=width,
        plot_height=min(
            max(130 + 30 * len(rows), 200), max(340, len(rows) * (26 if width == NARROW else 18))
        ),
    )
    points = np.column_stack([chart.x(times), chart.y(scores)])
    _shade_ties(chart, rows, metric, points)
    front = board.pareto_front(metric)
    steps = _draw_front(chart, points[[rows.index(row) for row in front]])

    size = SIZE if width == NARROW else 12.5
    room = min(chart.right - chart.left, 330) * 0.8
    texts = [shortened(row.label, room, size, row in front) + f" {CACHED}" * row.cached for row in rows]
    widths = [text_width(text, size, row in front) + 4 for text, row in zip(texts, rows, strict=True)]
    area = np.array([chart.left + 2, chart.top - 4, chart.right, chart.bottom - 1])
    boxes = place_labels(points, widths, LINE + 1, area, steps)
    for row, point, box, text in zip(rows, points, boxes, texts, strict=True):
        style, end = styles[row.label], nearest_edge(box, point)
        if np.linalg.norm(end - point) > NEAR:
            chart.line([point[0], end[0]], [point[1], end[1]], style.colour, style, linewidth=0.7)
        # A browser may draw the text narrower than its box, so it is anchored at the side nearest its point.
        align = ("left", "center", "right")[int(np.clip(3 * (point[0] - box[0]) / (box[2] - box[0]), 0, 2))]
        x = {"left": box[0] + 2, "center": (box[0] + box[2]) / 2, "right": box[2] - 2}[align]
        chart.text(x, (box[1] + box[3]) / 2, text, align, size=size, bold=row in front, style=style)
    for row, (x, y) in reversed(list(zip(rows, points, strict=True))):
        chart.markers([x], [y], styles[row.label], size=11, hollow=row.cached)
    return chart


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
    chart.line(corners[:, 0], corners[:, 1], MUTED, linestyle=(0, (4, 3)))
    return np.hstack([np.minimum(corners[:-1], corners[1:]) - 1, np.maximum(corners[:-1], corners[1:]) + 1])


def peak_memory(board: Board, styles: Mapping[str, Style]) -> Chart | None:
    peaks = {row: peak for row in board.standings if row.whole and (peak := row.cost("peak_memory_mb"))}
    if not peaks:
        return None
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
