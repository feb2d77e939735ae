"""Learning curves: the held-out score by epoch and by time, and the training loss."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from harness.report.leaderboard import Board, Standing, grouped
from harness.report.palette import Style
from harness.report.plots import scales
from harness.report.plots.chart import Chart
from harness.report.plots.costs import board_source
from harness.report.verdict import CACHED
from harness.results.records import CurvePoint, Trial


@dataclass(frozen=True)
class _Curve:
    standing: Standing
    xs: list[float]
    ys: list[float]
    #: Which point is the model that was scored.
    scored: int


def learning_curves(board: Board, styles: Mapping[str, Style]) -> list[Chart]:
    """From the first fold. A mean over folds would bend wherever one of them stopped early."""
    first = {row: row.folds[0][0] for row in board.standings if row.folds}
    first = {row: trial for row, trial in first.items() if trial.fold == board.folds[0].fold}
    charts = []

    def draw(title: str, y_title: str, curves: list[_Curve | None], by_time: bool = False) -> None:
        drawn = [curve for curve in curves if curve]
        if any(len(curve.xs) > 1 for curve in drawn):
            charts.append(_chart(title, y_title, board, drawn, styles, by_time))

    for metric, rows in grouped(first, lambda row: first[row].curve_metric).items():
        title = f"{metric} on the test rows"
        by_epoch = [_curve(row, first[row], lambda p: p.epoch, lambda p: p.held_out) for row in rows]
        draw(f"{metric} by epoch", title, by_epoch)
        timed = [row for row in rows if row.timed and not row.elsewhere]
        by_time = [_curve(row, row.timed[0], lambda p: p.seconds, lambda p: p.held_out) for row in timed]
        draw(f"{metric} by time", title, by_time, by_time=True)

    losses = [_curve(row, trial, lambda p: p.epoch, lambda p: p.loss) for row, trial in first.items()]
    draw("Training loss by epoch", "loss, as a share of the first epoch's", [*map(_relative, losses)])
    return charts


def _curve(
    standing: Standing,
    trial: Trial,
    x: Callable[[CurvePoint], float],
    y: Callable[[CurvePoint], float | None],
) -> _Curve | None:
    known = [(point, value) for point in trial.curve if (value := y(point)) is not None]
    known = [(point, value) for point, value in known if math.isfinite(value) and x(point) > 0]
    if not known:
        return None
    last = trial.epochs or trial.curve[-1].epoch
    scored = int(np.argmin([abs(point.epoch - last) for point, _ in known]))
    return _Curve(standing, [x(point) for point, _ in known], [value for _, value in known], scored)


def _relative(curve: _Curve | None) -> _Curve | None:
    """Each algorithm has a loss of its own, so only the shapes can share an axis."""
    if curve is None or len(curve.ys) < 2 or curve.ys[0] <= 0:
        return None
    return _Curve(curve.standing, curve.xs, [loss / curve.ys[0] for loss in curve.ys], curve.scored)


def _chart(
    title: str, y_title: str, board: Board, curves: list[_Curve], styles: Mapping[str, Style], by_time: bool
) -> Chart:
    xs = [x for curve in curves for x in curve.xs]
    lengths = [curve.xs[-1] for curve in curves if len(curve.xs) > 1]
    if by_time:
        x_scale = scales.logarithmic("fit time (log scale)", xs, scales.seconds)
    elif max(lengths) > 5 * min(lengths) and max(lengths) > 50:
        x_scale = scales.logarithmic("epoch (log scale)", xs)
    else:
        x_scale = scales.linear("epoch", xs)
    rows = [curve.standing for curve in curves]
    key = {row.label + f" {CACHED}" * (by_time and row.cached): styles[row.label] for row in rows}
    chart = Chart(title, board_source(board), x_scale, scales.linear(y_title, _worth_showing(curves)), key)
    for curve in reversed(curves):
        chart.curve(chart.x(curve.xs), chart.y(curve.ys), styles[curve.standing.label])
    for curve in reversed(curves):
        x, y = curve.xs[curve.scored], curve.ys[curve.scored]
        chart.markers(chart.x([x]), chart.y([y]), styles[curve.standing.label])
    return chart


def _worth_showing(curves: list[_Curve]) -> list[float]:
    """All but wild first epochs, which would flatten the part where the algorithms differ."""
    ends = [curve.ys[at] for curve in curves for at in (curve.scored, -1)]
    settled = ends + [y for curve in curves for y in curve.ys[len(curve.ys) // 10 :]]
    low, high = min(settled), max(settled)
    everything = [y for curve in curves for y in curve.ys]
    return np.clip(everything, low - 2 * (high - low), high + 2 * (high - low)).tolist()
