"""SVD++."""

from collections.abc import Iterator
from math import sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import padded_rows, random_rows
from harness_plugins.svd.grid import Grid
from harness_plugins.svd.settings import SGD
from harness_plugins.svdpp.descent import Descent, Term, TimeTerms
from harness_plugins.svdpp.implicit import ImplicitFactors, item_loads
from harness_plugins.svdpp.model import ImplicitModel


class Shrinkage(NamedTuple):
    """The automatic λ of a parameter that n ratings use: `flat + per_root / √n + per_count / n`."""

    flat: float = 0
    per_root: float = 0
    per_count: float = 0

    def at(self, counts: NDArray[np.int64]) -> NDArray[np.float32]:
        n = np.maximum(counts, 1, dtype=np.float32)
        return np.asarray(self.flat + self.per_root / np.sqrt(n) + self.per_count / n, np.float32)


_FIRST_STEP, _LAST_STEP = 0.03, 0.0005
_BIAS = Shrinkage(per_count=3)
_FACTORS = Shrinkage(flat=0.02, per_root=0.75)
# Of each y_j in the whole loss, however many ratings use it.
_IMPLICIT_PENALTY = 70


class SVDpp(SGD):
    """r̂ = μ + b_u + b_i + q_i·(p_u + z_u), where z_u = Σ y_j / √|R(u)| over the items R(u) that u rated

    Fitted by SGD, with an epoch's steps on y taken together, so that time is linear in the ratings.
    """

    factors: int = harness.parameter(64, "The length k of each vector.", ge=1, le=4096)
    n_epochs: int = harness.parameter(40, "Passes over the training rows.", ge=1)
    init_std: float = harness.parameter(0.005, "The standard deviation of the starting factors.", ge=0)

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[harness.Model]:
        return self._models(self._start(train, self._grid(train, runtime), None, runtime), runtime)

    def _schedule(self) -> list[float]:
        return self._steps(_FIRST_STEP, _LAST_STEP).tolist()

    def _grid(
        self, train: harness.Ratings, runtime: harness.Runtime, labels: NDArray[np.int32] | None = None
    ) -> Grid:
        # A user has up to four rows in use at once: p, z, their sum and the drift.
        return Grid.of(train, 4 * padded_rows(1, self.factors).nbytes, runtime, labels)

    def _start(
        self, train: harness.Ratings, grid: Grid, time: TimeTerms | None, runtime: harness.Runtime
    ) -> Descent:
        # Dividing the ratings by `unit` is the same as dividing the factors' step by it, and scaling
        # their start by its root. This way the parameters stay in the ratings' own units.
        unit = train.spread if self.standardize else 1.0
        p, q, y = (
            random_rows(counts, self.factors, runtime, stream, self.init_std * sqrt(unit))
            for stream, counts in ((1, train.user_counts), (2, train.item_counts), (4, train.item_counts))
        )
        loads = item_loads(train)
        if self.regularization == "auto":
            user = Term(p, _BIAS.at(train.user_counts), _FACTORS.at(train.user_counts))
            item = Term(q, _BIAS.at(train.item_counts), _FACTORS.at(train.item_counts))
            y_penalties = np.full_like(loads, _IMPLICIT_PENALTY)
        else:
            user, item = (Term(rows, self.regularization, self.regularization) for rows in (p, q))
            y_penalties = self.regularization * loads
        error_limit = self._largest_error(train)
        return Descent(
            train, unit, error_limit, grid, user, item, ImplicitFactors(y, loads, y_penalties), time
        )

    def _models(self, descent: Descent, runtime: harness.Runtime) -> Iterator[ImplicitModel]:
        for step in self._schedule():
            loss = descent.run_epoch(step, runtime)
            yield ImplicitModel(
                mean=descent.mean,
                user_biases=descent.user.biases[:, 0],
                item_biases=descent.item.biases[:, 0],
                user_factors=descent.whole_users,
                item_factors=descent.item.factors,
                own_factors=descent.user.factors,
                implicit_factors=descent.implicit.factors,
                factors=self.factors,
                loss=loss,
            )
