"""The vectors y_j, which all users share and which therefore move once an epoch."""

from math import hypot, inf, sqrt

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import padded_rows
from harness_plugins.svdpp import _implicit

# A gradient step is stable below 2 / curvature.
_SAFE_STEP = 1.5
_ITEMS_PER_TASK = 4096


def item_loads(train: harness.Ratings) -> NDArray[np.float32]:
    """For each item j, the number of ratings whose prediction uses y_j."""
    loads = np.zeros(train.n_items, np.int64)
    _implicit.add_loads(train.users, train.items, train.user_counts, loads)
    return np.maximum(loads, 1).astype(np.float32)


class ImplicitFactors:
    """y_j += γ_j (Σ e·q / √|R(u)| − penalty_j·y_j), summed over every rating by a user who rated j.

    This is the sum of an epoch's SGD steps. Taken at once it would overshoot for popular items, so γ_j is
    γ only as long as that is stable. The loss curves by at most h·load_j + penalty_j along y_j, where h is
    the largest eigenvalue of the mean of q qᵀ over the ratings.
    """

    def __init__(
        self, factors: NDArray[np.float32], loads: NDArray[np.float32], penalties: NDArray[np.float32]
    ) -> None:
        self.factors = factors
        self.loads = loads
        self.penalties = penalties
        #: The sum over ratings above, to be added up before each step.
        self.pull = padded_rows(*factors.shape)
        self._direction = np.full(factors.shape[1], 1 / sqrt(factors.shape[1]), np.float32)

    def descend(
        self,
        step: float,
        item_factors: NDArray[np.float32],
        weights: NDArray[np.float32],
        runtime: harness.Runtime,
    ) -> None:
        """`weights` are each item's share of the ratings, over the unit in which ratings are measured."""
        curvature = self._largest_eigenvalue(item_factors, weights, runtime) * self.loads + self.penalties
        steps = (_SAFE_STEP / np.maximum(curvature, _SAFE_STEP / step)).astype(np.float32)
        runtime.map_slices(
            lambda run: _implicit.descend(self.factors[run], self.pull[run], self.penalties[run], steps[run]),
            len(steps),
            _ITEMS_PER_TASK,
        )

    def _largest_eigenvalue(
        self, rows: NDArray[np.float32], weights: NDArray[np.float32], runtime: harness.Runtime
    ) -> float:
        """One round of power iteration. The factors change slowly, so last epoch's direction is close."""

        def multiply(run: slice) -> NDArray[np.float32]:
            part = np.zeros_like(self._direction)
            _implicit.multiply_by_gram(rows[run], weights[run], self._direction, part)
            return part

        image = np.sum(runtime.map_slices(multiply, len(rows), _ITEMS_PER_TASK), axis=0)
        length = hypot(*image.tolist())
        if 0 < length < inf:
            self._direction = image / length
        return length
