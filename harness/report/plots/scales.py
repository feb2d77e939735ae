"""Where a value lies along an axis, and which values get a tick."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from harness.report.formats import setting

_PADDING = 0.06


@dataclass(frozen=True)
class Scale:
    title: str
    low: float
    high: float
    #: Values and their labels. A label may have two lines.
    ticks: list[tuple[float, str]]
    log: bool = False

    def share(self, values: ArrayLike) -> NDArray[np.float64]:
        """0 at the low end and 1 at the high end."""
        along = np.log if self.log else np.asarray
        return (along(values) - along(self.low)) / (along(self.high) - along(self.low))


def plain(value: float) -> str:
    """Short, as in 0.05, 200, 10k and 2.5M."""
    for size, suffix in ((1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.4g}{suffix}"
    return f"{value:.4g}"


def seconds(value: float) -> str:
    return f"{value * 1000:g} ms" if value < 1 else f"{value:,g} s"


def linear(title: str, values: Iterable[float], label: Callable[[float], str] | None = None) -> Scale:
    """With room at both ends. Ticks are whole numbers if the values are."""
    values = list(values)
    low, high = min(values), max(values)
    room = (high - low) * _PADDING if not math.isclose(low, high) else abs(high) * 0.01 or 1
    whole = all(isinstance(value, int) for value in values)
    return _linear(title, low - room, high + room, label, whole)


def from_zero(title: str, highest: float, label: Callable[[float], str] = plain) -> Scale:
    return _linear(title, 0, highest * (1 + _PADDING) or 1, label, whole=False)


def _linear(title: str, low: float, high: float, label: Callable[[float], str] | None, whole: bool) -> Scale:
    locator = MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=1 if whole else 3)
    ticks = [float(tick) for tick in locator.tick_values(low, high)]
    places = max(0, -math.floor(math.log10(ticks[1] - ticks[0]) + 1e-6))
    written = label or (lambda tick: f"{tick:z,.{places}f}")
    return Scale(title, low, high, [(tick, written(tick)) for tick in ticks if low <= tick <= high])


def logarithmic(title: str, values: Iterable[float], label: Callable[[float], str] = plain) -> Scale:
    """For positive values. It spans a factor of three at least, so that noise does not look like a gap."""
    exponents = [math.log10(value) for value in values]
    middle, span = (min(exponents) + max(exponents)) / 2, max(max(exponents) - min(exponents), 0.5)
    low, high = (10 ** (middle + side * span * (0.5 + _PADDING)) for side in (-1, 1))
    multiples = (1,) if span > 2.5 else (1, 3) if span > 1.5 else (1, 2, 5) if span > 0.7 else (1, 2, 3, 5, 7)
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    ticks = [multiple * 10.0**decade for decade in decades for multiple in multiples]
    return Scale(title, low, high, [(tick, label(tick)) for tick in ticks if low <= tick <= high], log=True)


def categories(title: str, labels: Sequence[str]) -> Scale:
    """Evenly spaced, at 0, 1, 2 and so on."""
    return Scale(title, -0.5, len(labels) - 0.5, list(enumerate(labels)))


def parameter_scale(name: str, values: Iterable[Any]) -> tuple[Scale, dict[str, float]]:
    """For the values that a parameter took, and where each lies on it, by `setting(value)`."""
    distinct = {setting(value): value for value in values}
    if not all(isinstance(value, Real) and not isinstance(value, bool) for value in distinct.values()):
        return categories(name, list(distinct)), {text: place for place, text in enumerate(distinct)}
    numbers = sorted(distinct.values())
    scale = (logarithmic if 0 < 8 * numbers[0] <= numbers[-1] else linear)(name, numbers)
    if len(numbers) <= 8:
        scale = Scale(name, scale.low, scale.high, [(value, plain(value)) for value in numbers], scale.log)
    return scale, distinct
