"""One colour and one marker for each algorithm, the same in every table and plot."""

from collections.abc import Iterable
from dataclasses import dataclass

from harness.results.records import Trial

#: From the palettes that Okabe and Ito, and Paul Tol, made for colour-blind readers.
COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00"),
    *("#332288", "#56b4e9", "#882255", "#3d3d3d", "#999933"),
)
#: Matplotlib's names. Seven markers against ten colours give 70 pairs before one comes again.
MARKERS = ("o", "s", "^", "D", "v", "P", "X")

INK = "#1b2430"
MUTED = "#5b6675"
GRID = "#e6e9ee"
#: For marks that belong to no algorithm.
DATA = "#64748b"
TIE_BAND = "#009e731c"


@dataclass(frozen=True)
class Style:
    number: int
    colour: str
    marker: str


def styles_of(labels: Iterable[str]) -> dict[str, Style]:
    """By label, in order of first appearance."""
    return {
        label: Style(number, COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)])
        for number, label in enumerate(dict.fromkeys(labels))
    }


def trial_styles(trials: Iterable[Trial]) -> dict[str, Style]:
    """As `styles_of`, but the rows of one sweep get shades of one colour, from light to dark."""
    families: dict[str, dict[str, None]] = {}
    for trial in trials:
        families.setdefault(trial.swept_from or trial.algorithm, {})[trial.algorithm] = None
    styles: dict[str, Style] = {}
    for family, members in zip(styles_of(families).values(), families.values(), strict=True):
        for place, label in enumerate(members):
            darkness = (place / (len(members) - 1) - 0.5) * 0.9 if len(members) > 1 else 0
            styles[label] = Style(len(styles), _shade(family.colour, darkness), family.marker)
    return styles


def _shade(colour: str, darkness: float) -> str:
    """Mixed with black, or with white if `darkness` is negative."""
    target = 0 if darkness > 0 else 255
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(channel + abs(darkness) * (target - channel)) for channel in channels).hex()
