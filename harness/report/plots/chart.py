"""A chart laid out in pixels, from the top left.

Margins and labels are placed from measured text, so nothing overlaps or is cut off. For that, lines and text
go straight on a matplotlib figure, with no Axes and no layout engine, whose trial drawings are slow.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.text import Text
from matplotlib.transforms import Affine2D, Bbox, TransformedBbox
from numpy.typing import ArrayLike, NDArray

from harness.report.palette import GRID, INK, MUTED, Style
from harness.report.plots.lettering import LINE, SIZE, font_for, shortened, text_width
from harness.report.plots.scales import Scale

#: Fits a phone, and three fit side by side on a desktop.
NARROW = 400
WIDE = 1040

_POINTS_PER_INCH = 72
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

        self.figure = Figure((width / _POINTS_PER_INCH, self.height / _POINTS_PER_INCH))
        self._upright = Affine2D().scale(1 / _POINTS_PER_INCH) + self.figure.dpi_scale_trans
        self._pixels = Affine2D().scale(1, -1).translate(0, self.height) + self._upright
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
        font = font_for(text, size, bold)
        baseline = float(y) + 0.35 * size
        self._add(Text(float(x), baseline, text, color=colour, fontproperties=font, ha=align), style)

    def line(
        self, xs: ArrayLike, ys: ArrayLike, colour: str, style: Style | None = None, **look: Any
    ) -> None:
        """NaN lifts the pen."""
        look.setdefault("linewidth", 1)
        self._add(Line2D(np.asarray(xs), np.asarray(ys), color=colour, **look), style)

    def curve(self, xs: ArrayLike, ys: ArrayLike, style: Style) -> None:
        """An algorithm's line, cut off where it leaves the plot."""
        line = Line2D(np.asarray(xs), np.asarray(ys), color=style.colour, linewidth=1.6)
        area = Bbox.from_extents(self.left, self.height - self.bottom, self.right, self.height - self.top)
        line.set_clip_box(TransformedBbox(area, self._upright))
        self._add(line, style)

    def markers(
        self, xs: ArrayLike, ys: ArrayLike, style: Style, size: float = 7.5, hollow: bool = False
    ) -> None:
        face, edge = ("white", style.colour) if hollow else (style.colour, "white")
        size *= {"s": 0.9, "D": 0.8, "o": 1}.get(style.marker, 1.15)  # So that all look equally large.
        look = {"marker": style.marker, "ms": size, "mfc": face, "mec": edge, "mew": 1.4 if hollow else 0.6}
        self.line(xs, ys, style.colour, style, linestyle="none", **look)

    def box(self, xs: Sequence[Any], ys: Sequence[Any], colour: str, style: Style | None = None) -> None:
        """Filled, between two x and two y."""
        self._add(Rectangle((xs[0], ys[0]), xs[1] - xs[0], ys[1] - ys[0], fc=colour, lw=0), style)

    def _add(self, artist: Artist, style: Style | None) -> None:
        artist.set_transform(self._pixels)
        artist.set_zorder(0)  # Whatever is added later lies on top.
        if style:
            artist.set_gid(f"series-{style.number}-{len(self.figure.artists)}")
        self.figure.add_artist(artist)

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
