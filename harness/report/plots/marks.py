"""What a chart is made of, in pixels from its top left. Each may belong to an algorithm, by its `style`."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.transforms import Affine2D
from numpy.typing import NDArray

from harness.report.palette import Style

#: Rows of x and y.
Points = NDArray[np.float64]

#: The lengths of a dash and of the gap after it.
DASHES = (4, 3)


@dataclass(frozen=True)
class Words:
    x: float
    baseline: float
    text: str
    #: "left", "center" or "right".
    align: str
    colour: str
    size: float
    bold: bool
    style: Style | None


@dataclass(frozen=True)
class Shape:
    """A line through the points, where NaN lifts the pen, or a marker at each of them."""

    points: Points
    stroke: str | None
    style: Style | None
    width: float = 1
    fill: str | None = None
    dashed: bool = False
    #: Cut off where it leaves the plot.
    clipped: bool = False
    #: Matplotlib's name for it, and its size.
    marker: tuple[str, float] | None = None


@cache
def outline(marker: str, size: float) -> Path:
    """Around the origin, with y downwards."""
    style = MarkerStyle(marker)
    return style.get_path().transformed(style.get_transform() + Affine2D().scale(size, -size))
