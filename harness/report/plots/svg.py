"""A chart as SVG. Text stays text, so a browser can search it and draw any script."""

import math
from functools import cache
from html import escape

import numpy as np

from harness.report.formats import printable
from harness.report.plots.chart import Chart
from harness.report.plots.lettering import FAMILY
from harness.report.plots.marks import DASHES, Shape, Words, outline

_ANCHORS = {"left": "start", "center": "middle", "right": "end"}


def svg_of(chart: Chart, name: str) -> str:
    """It serves as a file and as an element of a page, on which `name` must be its alone."""
    size = f'width="{chart.width}" height="{chart.height}"'
    area = f"M{chart.left:.1f} {chart.top:.1f}H{chart.right:.1f}V{chart.bottom:.1f}H{chart.left:.1f}Z"
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {chart.width} {chart.height}" '
            f'role="img" aria-label="{escape(printable(f"{chart.title}: {chart.source}"))}" '
            f'font-family="{FAMILY}, Helvetica, Arial, sans-serif" stroke-linejoin="round">',
            f'<clipPath id="plot-{name}"><path d="{area}"/></clipPath><rect {size} fill="white"/>',
            *(_text(mark) if isinstance(mark, Words) else _path(mark, name) for mark in chart.marks),
            "</svg>",
        ]
    )


def _text(words: Words) -> str:
    place = f'x="{words.x:.1f}" y="{words.baseline:.1f}" text-anchor="{_ANCHORS[words.align]}"'
    look = f'font-size="{words.size}" fill="{words.colour}"' + ' font-weight="bold"' * words.bold
    return f"<text {place} {look}{_series(words)}>{escape(words.text, quote=False)}</text>"


def _path(shape: Shape, name: str) -> str:
    steps, pen = [], "M"
    for x, y in shape.points.tolist():
        if math.isnan(x + y):
            pen = "M"
        elif shape.marker:
            steps.append(f"M{x:.1f} {y:.1f}{_marker(*shape.marker)}")
        else:
            steps.append(f"{pen}{x:.1f} {y:.1f}")
            pen = "L"
    # Only browsers read a colour with its opacity behind it.
    fill, opacity = (shape.fill or "none")[:7], (shape.fill or "")[7:]
    look = f'fill="{fill}"' + (f' fill-opacity="{int(opacity, 16) / 255:.2f}"' if opacity else "")
    if shape.stroke:
        look += f' stroke="{shape.stroke}" stroke-width="{shape.width}"'
    look += f' stroke-dasharray="{DASHES[0]} {DASHES[1]}"' * shape.dashed
    look += f' clip-path="url(#plot-{name})"' * shape.clipped
    return f'<path d="{"".join(steps)}" {look}{_series(shape)}/>'


@cache
def _marker(marker: str, size: float) -> str:
    """Steps from its centre."""
    if marker == "o":
        arc = f"a{size / 2:g} {size / 2:g} 0 0 0"
        return f"m{-size / 2:g} 0{arc} {size:g} 0{arc} {-size:g} 0z"
    steps = np.diff(np.asarray(outline(marker, size).vertices)[:-1], axis=0, prepend=0)
    return "m" + " ".join(f"{step:z.2f}" for step in steps.flat) + "z"


def _series(mark: Words | Shape) -> str:
    return f' data-series="{mark.style.number}"' if mark.style else ""
