"""A chart laid out in pixels, from the top left.

Margins and labels are placed from measured text, so nothing overlaps or is cut off, with no layout engine,
whose trial drawings are slow.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.report.palette import GRID, INK, MUTED, Style
from harness.report.plots.lettering import LINE, SIZE, shortened, text_width
from harness.report.plots.marks import Shape, Words
from harness.report.plots.scales import Scale

#: Fits a phone, and three fit side by side on a desktop.
NARROW = 400
WIDE = 1040

_EDGE = 12
_HEADER = 74
_KEY_ROW = 18
_KEY_INDENT = 16


@dataclass(frozen=True)
class Source:
    """What a chart was drawn from. It is written on the chart, which may be shown without the report."""

    name: str
    synthetic: bool

    def __str__(self) -> str:
        return f"{self.name} (synthetic)" if self.synthetic else self.name


class Chart:
    """A title, two axes and a key to the algorithms, for marks to be added to."""

    def __init__(
        self,
        title: str,
        source: Source,
        x: Scale,
        y: Scale,
        key: Mapping[str, Style] | None = None,
        width: int = NARROW,
        plot_height: float = 210,
    ) -> None:
        self.title, self.source, self.width = title, source, width
        self._x, self._y = x, y
        y_ticks = [(value, shortened(label, width * 0.5)) for value, label in y.ticks]
        self.left = _EDGE + max((text_width(label) for _, label in y_ticks), default=0) + 7
        self.right = width - _EDGE
        self.top = _HEADER if y.title else _HEADER - LINE
        self.bottom = self.top + plot_height

        tick_lines = max((label.count("\n") + 1 for _, label in x.ticks), default=1)
        key_top = self.bottom + LINE * (tick_lines + 2) + 4
        entries = {label: shortened(label, width - 2 * _EDGE - _KEY_INDENT) for label in key or {}}
        entry_width = max(map(text_width, entries.values()), default=0) + _KEY_INDENT + 10
        columns = max(1, int((width - _EDGE) // entry_width))
        self.height = math.ceil(key_top + math.ceil(len(entries) / columns) * _KEY_ROW + 6)

        #: Later ones lie on top.
        self.marks: list[Words | Shape] = []
        self._draw_header()
        self._draw_y_axis(y_ticks)
        self._draw_x_axis(key_top - LINE + 2)
        for place, (label, style) in enumerate((key or {}).items()):
            row, column = divmod(place, columns)
            left, middle = _EDGE + column * entry_width, key_top + (row + 0.6) * _KEY_ROW
            self.markers([left + 5], [middle], style)
            self.text(left + _KEY_INDENT, middle, entries[label], style=style)

    def x(self, values: ArrayLike) -> NDArray[np.float64]:
        return self.left + self._x.share(values) * (self.right - self.left)

    def y(self, values: ArrayLike) -> NDArray[np.float64]:
        return self.bottom - self._y.share(values) * (self.bottom - self.top)

    def text(
        self,
        x: Any,
        y: Any,
        text: str,
        align: str = "left",
        colour: str = INK,
        size: float = SIZE,
        bold: bool = False,
        style: Style | None = None,
    ) -> None:
        """One line, centred on `y`."""
        self.marks.append(Words(float(x), float(y) + 0.35 * size, text, align, colour, size, bold, style))

    def line(
        self, xs: ArrayLike, ys: ArrayLike, colour: str | None, style: Style | None = None, **look: Any
    ) -> None:
        """NaN lifts the pen. `look` holds further fields of a Shape."""
        self.marks.append(Shape(np.array([xs, ys], np.float64).T, colour, style, **look))

    def curve(self, xs: ArrayLike, ys: ArrayLike, style: Style) -> None:
        """An algorithm's line, cut off where it leaves the plot."""
        self.line(xs, ys, style.colour, style, width=1.6, clipped=True)

    def markers(
        self, xs: ArrayLike, ys: ArrayLike, style: Style, size: float = 7.5, hollow: bool = False
    ) -> None:
        face, edge = ("white", style.colour) if hollow else (style.colour, "white")
        size *= {"s": 0.9, "D": 0.8, "o": 1}.get(style.marker, 1.15)  # So that all look equally large.
        self.line(xs, ys, edge, style, marker=(style.marker, size), fill=face, width=1.4 if hollow else 0.6)

    def box(self, xs: Sequence[Any], ys: Sequence[Any], colour: str, style: Style | None = None) -> None:
        """Filled, between two x and two y."""
        self.line([xs[0], xs[1], xs[1], xs[0]], [ys[0], ys[0], ys[1], ys[1]], None, style, fill=colour)

    def _draw_header(self) -> None:
        room = self.width - 2 * _EDGE
        self.text(_EDGE, 19, shortened(self.title, room, 13, bold=True), size=13, bold=True)
        warning = "Synthetic data: " if self.source.synthetic else ""
        self.text(_EDGE, 37, warning + shortened(self.source.name, room - text_width(warning)), colour=MUTED)
        if self._y.title:
            self.text(_EDGE, self.top - 15, shortened(self._y.title, room))

    def _draw_y_axis(self, ticks: list[tuple[float, str]]) -> None:
        for value, label in ticks:
            self.text(self.left - 7, self.y(value), label, "right", MUTED if self._y.title else INK)
        if self._y.title:
            heights = self.y([value for value, _ in ticks])
            self.line(np.tile([self.left, self.right, np.nan], len(ticks)), np.repeat(heights, 3), GRID)

    def _draw_x_axis(self, title_y: float) -> None:
        places = self.x([value for value, _ in self._x.ticks])
        self.line(np.repeat(places, 3), np.tile([self.top, self.bottom + 4, np.nan], len(places)), GRID)
        self.line([self.left, self.right], [self.bottom, self.bottom], MUTED)
        room = max(min((b - a for a, b in pairwise(places)), default=self.right - self.left) - 4, 70)
        taken = -math.inf
        for place, (_, label) in zip(places, self._x.ticks, strict=True):
            lines = [shortened(line, room) for line in label.split("\n")]
            half = max(map(text_width, lines)) / 2
            centre = min(place, self.width - half - 2)
            if centre - half > taken + 3:
                taken = centre + half
                for row, line in enumerate(lines):
                    self.text(centre, self.bottom + 13 + row * LINE, line, "center", MUTED)
        title = shortened(self._x.title, self.right - self.left)
        self.text((self.left + self.right) / 2, title_y, title, "center")
