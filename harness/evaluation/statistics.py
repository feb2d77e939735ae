"""Confidence intervals and paired tests, with the user as the independent unit.

One user's ratings are alike, and the same user is in every fold, so neither rows nor folds are independent.
Variances come from the jackknife: each user in turn is left out of all folds at once.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from harness.results.records import Tally

#: The chance of calling any two equally good algorithms different. Intervals miss as often.
LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, and how much it rests on each user."""

    #: The score on each fold.
    folds: NDArray[np.float64]
    #: Each user's part of the mean behind the score.
    parts: NDArray[np.float64]
    #: How far the score moves when each user is left out.
    shifts: NDArray[np.float64]
    #: Degrees of freedom, from the effective number of users: a few heavy users make a small sample.
    freedom: float

    @property
    def value(self) -> float:
        return float(self.folds.mean())

    def margin(self) -> float:
        """Half the width of the confidence interval."""
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, 1 - LEVEL / 2)) * _length(self.shifts)


def estimate(folds: Sequence[Sequence[Tally]], power: float = 1.0) -> Estimate | None:
    """The mean over folds of `tally.mean ** power`. None if a fold has fewer than two users.

    A fold has one tally per repeat. Repeats score the same rows, so they are averaged and add no evidence.
    """
    scores = np.zeros(len(folds))
    parts, shifts, shares = np.zeros((3, len(folds[0][0].sums)))
    for fold, repeats in enumerate(folds):
        weight = 1 / (len(folds) * len(repeats))
        for tally in repeats:
            if np.count_nonzero(tally.counts) < 2 or len(tally.sums) != len(parts):
                return None
            sums, counts = np.asarray(tally.sums, np.float64), np.asarray(tally.counts, np.float64)
            total, rows = sums.sum(), counts.sum()
            score = (total / rows) ** power
            scores[fold] += score / len(repeats)
            shifts += weight * (((total - sums) / (rows - counts)) ** power - score)
            parts += weight / rows * sums
            shares += weight / rows * counts
    effective_users = (_length(shares) ** 2 / _length(shares**2)) ** 2
    return Estimate(scores, parts, shifts, max(effective_users - 1, 1)) if np.isfinite(shifts).all() else None


def paired_p_value(first: Estimate, second: Estimate) -> float:
    """Two-sided, for the claim that the two are equally good. Both must be scored on the same rows."""
    from scipy.special import stdtr

    # Sums that are added in another order differ in their last digits, and that is no difference.
    if math.isclose(first.value, second.value, rel_tol=1e-9):
        return 1.0
    error = _length(first.shifts - second.shifts)
    if len(gaps := first.folds - second.folds) > 1:
        # A lucky fit helps all users at once, so it shows only in how the gap varies from fold to fold.
        error = max(error, gaps.std(ddof=1) / math.sqrt(len(gaps)))
    distance = abs(first.value - second.value) / error if error else math.inf
    # However alike they are, k users who differ say no more than k coins that fall on the same side.
    floor = 2 * 0.5 ** np.count_nonzero(first.parts != second.parts)
    return min(1.0, max(float(floor), 2 * float(stdtr(min(first.freedom, second.freedom), -distance))))


def pairwise_p_values(estimates: Sequence[Estimate]) -> NDArray[np.float64]:
    """A symmetric table of p-values, corrected over all pairs.

    Reports read only the best algorithm's row. But the data chose the best, so any pair could have been in
    that row, and a correction for that row alone would find too many differences.
    """
    table = np.ones((len(estimates), len(estimates)))
    pairs = list(combinations(range(len(estimates)), 2))
    corrected = holm([paired_p_value(estimates[a], estimates[b]) for a, b in pairs])
    for (a, b), p_value in zip(pairs, corrected, strict=True):
        table[a, b] = table[b, a] = p_value
    return table


def holm(p_values: Sequence[float]) -> NDArray[np.float64]:
    """Holm's step-down correction, which holds whatever the dependence among the tests."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, np.float64)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected


def _length(vector: NDArray[np.float64]) -> float:
    # Not a BLAS dot product, whose last digits depend on the number of threads.
    return math.sqrt(np.einsum("u,u->", vector, vector))
