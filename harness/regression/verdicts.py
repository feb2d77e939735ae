"""Decides from two sets of samples whether something changed, by their own noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

Verdict = Literal["improved", "unchanged", "regressed", "inconclusive"]

_CONFIDENCE = 0.99
#: Of the samples at each end. A burst of load spoils a few samples badly, not all of them slightly.
_TRIMMED = 0.2
#: Samples taken in a row share one state of the machine, so many of them say little more than a few.
_MOST_INDEPENDENT = 5
_TINY = 1e-12


@dataclass(frozen=True)
class Rule:
    """How one measure of one case is judged. Amounts are in the measure's own units."""

    #: The smallest change that counts.
    margin: float
    #: How far chance alone could take one sample from another, as a factor and then an amount.
    stray_factor: float = 1.0
    stray_amount: float = 0.0
    #: What may differ between two runs without showing within either.
    drift: float = 0.0
    higher_is_better: bool = False


class Change(NamedTuple):
    """New minus base, with its confidence interval."""

    estimate: float
    low: float
    high: float

    def verdict(self, rule: Rule) -> Verdict:
        loss, least, most = (-self.estimate, -self.high, -self.low) if rule.higher_is_better else self
        # To demand the whole margin of the interval would leave a change of twice the margin in doubt.
        beyond_doubt = rule.margin / 2 + rule.drift
        if loss > rule.margin and least > beyond_doubt:
            return "regressed"
        if loss < -rule.margin and most < -beyond_doubt:
            return "improved"
        return "unchanged" if most <= rule.margin and loss >= -rule.margin else "inconclusive"


def cost_change(base: Sequence[float], new: Sequence[float], rule: Rule, paired: bool) -> Change:
    """For times and memory, whose noise is in proportion to them: judged as ratios."""
    # Raised a little, so that a cost of nothing has a logarithm, and one near nothing a modest ratio.
    floor = rule.margin or _TINY
    shift = _shift(np.log(np.add(base, floor)), np.log(np.add(new, floor)), paired)
    with np.errstate(over="ignore"):
        change = Change(*((np.median(base) + floor) * np.expm1(shift)).tolist())
    # Nothing can save more than its whole cost.
    return Change(*(max(bound, -float(np.median(base))) for bound in _within_reason(change, base, new, rule)))


def score_change(base: Sequence[float], new: Sequence[float], rule: Rule) -> Change:
    """For a metric that no seed fixes."""
    return _within_reason(_shift(np.asarray(base), np.asarray(new), paired=False), base, new, rule)


def _within_reason(change: Change, base: Sequence[float], new: Sequence[float], rule: Rule) -> Change:
    """One or two samples give no useful interval, but a change beyond any stray sample's is still real."""
    lowest = min(new) / rule.stray_factor - rule.stray_amount - max(base)
    highest = max(new) * rule.stray_factor + rule.stray_amount - min(base)
    return Change(*(min(max(bound, lowest), highest) for bound in change))


def _shift(base: NDArray[np.float64], new: NDArray[np.float64], paired: bool) -> Change:
    """Yuen's interval for a difference of trimmed means."""
    from scipy.special import stdtrit

    parts = [_trimmed(new - base)] if paired else [_trimmed(new), _trimmed(-base)]
    estimate = sum(part.mean for part in parts)
    reach = math.inf
    if all(part.kept > 1 for part in parts):
        independent = math.inf if paired else _MOST_INDEPENDENT
        error = math.sqrt(sum(part.variance / min(part.kept, independent) for part in parts))
        reach = error * float(stdtrit(sum(part.kept - 1 for part in parts), (1 + _CONFIDENCE) / 2))
    return Change(estimate, estimate - reach, estimate + reach)


class _Trimmed(NamedTuple):
    mean: float
    variance: float
    kept: int


def _trimmed(samples: NDArray[np.float64]) -> _Trimmed:
    cut = int(_TRIMMED * len(samples))
    kept = np.sort(samples)[cut : len(samples) - cut]
    winsorized = np.clip(samples, kept[0], kept[-1])
    squares = float(np.square(winsorized - winsorized.mean()).sum())
    return _Trimmed(float(kept.mean()), squares / max(len(kept) - 1, 1), len(kept))
