"""Finds each point of a scatter plot a place for its label, clear of the other labels and points."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from harness.report.plots.marks import Points

#: Rows of left, top, right and bottom, in pixels.
Boxes = NDArray[np.float64]

_POINT_RADIUS = 8
#: Costs, in pixels of distance from the point.
_ON_TEXT_OR_POINT, _ON_LINE, _LEADER_CROSSES, _BY_ANOTHER_POINT = 10_000, 35, 50, 40
#: A label that is further than this from its point gets a line to it.
NEAR = 13


def place_labels(
    points: Points, widths: Mapping[int, float], height: float, area: Boxes, lines: Boxes
) -> dict[int, Boxes]:
    """A box inside `area` for each point that `widths` gives a label. They keep off `lines` if they can."""
    solid = np.hstack([points - _POINT_RADIUS, points + _POINT_RADIUS])
    placed = {}
    crowding = (np.linalg.norm(points[:, None] - points, axis=2) < 40).sum(axis=1)
    # Lone points go first. They need little room, and a crowd's labels would otherwise take it.
    for index in sorted(widths, key=lambda index: crowding[index]):
        point = points[index]
        boxes = _candidates(point, widths[index], height, area)
        # Beside the point reads better than above or below it.
        cost = np.linalg.norm(nearest_edge(boxes, point) - point, axis=1)
        cost += 0.25 * np.abs(boxes[:, 1] + height / 2 - point[1]) + (boxes[:, 2] < point[0])
        cost += _ON_TEXT_OR_POINT * _overlaps(boxes, solid)
        shortlist = np.argsort(cost, kind="stable")[:400]
        boxes, cost = boxes[shortlist], cost[shortlist]
        others = np.delete(solid, np.flatnonzero(np.linalg.norm(points - point, axis=1) < NEAR), axis=0)
        leaders = _dotted(point, nearest_edge(boxes, point))
        cost += _ON_LINE * _overlaps(boxes, lines)
        crossings = _overlaps(leaders.reshape(-1, 4), others).reshape(len(boxes), -1)
        cost += _LEADER_CROSSES * crossings.any(axis=1)
        # A label that is nearer to another point than to its own would be read as that point's.
        away = np.linalg.norm(nearest_edge(boxes[:, None], points) - points, axis=2)
        cost += _BY_ANOTHER_POINT * (away.min(axis=1) < np.minimum(away[:, index], 2 * NEAR))
        chosen = int(np.argmin(cost))
        placed[index] = boxes[chosen]
        solid, lines = np.vstack([solid, boxes[chosen]]), np.vstack([lines, leaders[chosen]])
    return placed


def nearest_edge(boxes: Boxes, point: NDArray[np.float64]) -> Points:
    return np.clip(point, boxes[..., :2], boxes[..., 2:])


def _candidates(point: NDArray[np.float64], width: float, height: float, area: Boxes) -> Boxes:
    """A grid of places, which includes those just beside the point."""
    left, top, right, bottom = area
    reach = _POINT_RADIUS + 1
    steps = np.arange(0, 260, 12)
    lefts = [
        point[0] + reach + steps,
        point[0] - reach - width - steps,
        point[0] - width * np.linspace(0, 1, 5),
    ]
    tops = point[1] - height / 2 + 4 * np.arange(-(bottom // 4), bottom // 4)
    xs, ys = np.meshgrid(
        np.unique(np.clip(np.concatenate(lefts), left, right - width)),
        np.unique(np.clip(tops, top, bottom - height)),
    )
    corners = np.column_stack([xs.ravel(), ys.ravel()])
    return np.hstack([corners, corners + np.array([width, height])])


def _dotted(start: NDArray[np.float64], ends: Points) -> NDArray[np.float64]:
    """For each end, boxes of no size along the line to it."""
    dots = start + (ends - start)[:, None] * np.linspace(0.1, 0.95, 10)[:, None]
    return np.concatenate([dots, dots], axis=2)


def _overlaps(boxes: Boxes, obstacles: Boxes) -> NDArray[np.bool_]:
    left, top, right, bottom = boxes.T[:, :, None]
    across = (left < obstacles[:, 2]) & (right > obstacles[:, 0])
    return (across & (top < obstacles[:, 3]) & (bottom > obstacles[:, 1])).any(axis=1)
