"""Confidence intervals and paired tests, with the user as the independent unit.

One user's ratings are alike, and the same user is in every fold, so neither rows nor folds are independent.
Variances come from the jackknife: each user in turn is left out of all folds at once. A lucky fit helps all
users at once, so it shows only in how scores vary from fit to fit, over folds and repeats.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from harness.results.records import Tally

#: The chance of calling any two equally good algorithms different. Intervals miss as often.
LEVEL = 0.05

#: Two or three fits would give tails so long that even a huge gap could not pass the correction.
_LEAST_FREEDOM = 4
#: A variance is found by subtraction, and is not trusted below this share of its terms.
_ROUNDING = 1e-12
_FEW_USERS = 2048


@dataclass(frozen=True, eq=False)
class Estimate:
    """A score, and how much it rests on each user."""

    #: The score on each fold.
    folds: NDArray[np.float64]
    #: Each user's sum over the folds, which tells on how many users two scores differ.
    totals: NDArray[np.float64]
    #: How far the score moves when each user is left out.
    shifts: NDArray[np.float64]
    #: Degrees of freedom, from the effective number of users: a few heavy users make a small sample.
    freedom: float
    #: The score's variance from repeats that differ, as they do when no seed fixes a fit.
    luck: float
    luck_freedom: int

    @property
    def value(self) -> float:
        return float(self.folds.mean())

    def margin(self) -> float:
        """Half the width of the confidence interval."""
        from scipy.special import stdtrit

        return float(stdtrit(self.freedom, 1 - LEVEL / 2)) * _length(self.shifts)


def estimate(folds: Sequence[Sequence[Tally]], power: float = 1.0) -> Estimate | None:
    """The mean over folds of `tally.mean ** power`. None if a fold has fewer than two users.

    A fold has one tally per repeat. Repeats score the same rows, so they are averaged and add no users.
    """
    scores, luck, luck_freedom = np.zeros(len(folds)), 0.0, 0
    totals, shifts, shares, without, others = (np.zeros(len(folds[0][0].sums)) for _ in range(5))
    for fold, repeats in enumerate(folds):
        if any(np.count_nonzero(tally.counts) < 2 or len(tally.sums) != len(totals) for tally in repeats):
            return None
        if all(np.array_equal(tally.saved_sums, repeats[0].saved_sums) for tally in repeats[1:]):
            repeats = repeats[:1]
        weight, fits = 1 / (len(folds) * len(repeats)), []
        for tally in repeats:
            without[:], others[:] = tally.saved_sums, tally.counts
            total, rows = without.sum(), others.sum()
            fits.append((total / rows) ** power)
            # In place: with many users, fresh arrays would cost more than the arithmetic.
            totals += without
            np.subtract(total, without, out=without)
            without /= np.subtract(rows, others, out=others)
            without **= power
            without -= fits[-1]
            shifts += np.multiply(without, weight, out=without)
            shares += np.multiply(tally.counts, weight / rows, out=others)
        scores[fold] = np.mean(fits)
        if len(fits) > 1:
            luck += float(np.var(fits, ddof=1)) / (len(fits) * len(folds) ** 2)
            luck_freedom += len(fits) - 1
    if not np.isfinite(shifts).all():
        return None
    effective_users = (_length(shares) ** 2 / _length(shares**2)) ** 2
    return Estimate(scores, totals, shifts, max(effective_users - 1, 1), luck, luck_freedom)


def pairwise_p_values(estimates: Sequence[Estimate]) -> NDArray[np.float64]:
    """A symmetric table of two-sided p-values, corrected over all pairs. All must score the same rows.

    Reports read only the best algorithm's row. But the data chose the best, so any pair could have been in
    that row, and a correction for that row alone would find too many differences.
    """
    from scipy.special import stdtr

    first, second = np.triu_indices(len(estimates), 1)
    values = np.array([found.value for found in estimates])
    with np.errstate(divide="ignore", invalid="ignore"):
        variance, freedom = _variance_of_gaps(estimates, first, second)
        p_values = 2 * stdtr(freedom, -np.abs(values[first] - values[second]) / np.sqrt(variance))
    # However alike they are, k users who differ say no more than k coins that fall on the same side.
    differing = [_differing_users(*pair) for pair in combinations(estimates, 2)]
    p_values = np.fmax(p_values, 2 * 0.5 ** np.array(differing))
    # Sums that are added in another order differ in their last digits, and that is no difference.
    p_values[np.isclose(values[first], values[second], rtol=1e-9, atol=0)] = 1
    table = np.ones((len(estimates), len(estimates)))
    table[first, second] = table[second, first] = holm(p_values)
    return table


def _variance_of_gaps(
    estimates: Sequence[Estimate], first: NDArray[np.intp], second: NDArray[np.intp]
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """For each pair, from users and from lucky fits together, with Satterthwaite's degrees of freedom."""
    # What all algorithms share is taken out first, or it would drown their differences in rounding.
    shifts = np.stack([found.shifts for found in estimates])
    shifts -= estimates[0].shifts
    products = shifts @ shifts.T
    squares = products.diagonal()[first] + products.diagonal()[second]
    users = np.maximum(squares - 2 * products[first, second], _ROUNDING * squares)
    freedom, lucks, luck_freedom = np.array([(e.freedom, e.luck, e.luck_freedom) for e in estimates]).T
    freedom = np.minimum(freedom[first], freedom[second])

    repeats, doubts = lucks[first] + lucks[second], lucks**2 / np.maximum(luck_freedom, 1)
    variance, doubt = users + repeats, users**2 / freedom + doubts[first] + doubts[second]
    folds = np.array([found.folds for found in estimates])
    if (n_folds := folds.shape[1]) > 1:
        # The folds' gaps vary with users and repeats too. What those leave unexplained is further luck.
        spread = (folds[first] - folds[second]).var(axis=1, ddof=1) / n_folds
        excess = np.maximum(spread - variance, 0)
        # Not excess², since the excess shares the uncertainty of the spread that it is cut from.
        variance, doubt = variance + excess, doubt + excess * spread / (n_folds - 1)
    return variance, np.fmin(np.fmax(variance**2 / doubt, _LEAST_FREEDOM), freedom)


def _differing_users(first: Estimate, second: Estimate) -> int:
    """The first few nearly always differ in so many that the rest need no counting."""
    few = np.count_nonzero(first.totals[:_FEW_USERS] != second.totals[:_FEW_USERS])
    return int(few if few > _FEW_USERS // 16 else np.count_nonzero(first.totals != second.totals))


def holm(p_values: ArrayLike) -> NDArray[np.float64]:
    """Holm's step-down correction, which holds whatever the dependence among the tests."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, np.float64)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return corrected


def _length(vector: NDArray[np.float64]) -> float:
    # Not a BLAS dot product, whose last digits depend on the number of threads.
    return math.sqrt(np.einsum("u,u->", vector, vector))
