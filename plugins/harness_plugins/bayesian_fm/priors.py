"""The learned priors of the vectors: a precision for each group and column, and a mean from features."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import LANES, count_keys, group_by, padded_rows, spell_out
from harness_plugins.bayesian_fm import _priors

#: A piece of a sweep that may run on any thread.
Task = Callable[[], object]

# The least for which a variance has a finite prior mean.
_SHAPE = 2
# A feature's weight starts with this share of the variance of the vectors whose means it sets.
_WEIGHT_VARIANCE = 1 / 3


def draw_precision(
    rng: np.random.Generator, usual_variance: Any, count: Any, squares: Any
) -> NDArray[np.float32]:
    """Given `count` zero-mean values and their sum of squares, under a Gamma(2, usual_variance) prior."""
    draws = rng.standard_gamma(_SHAPE + count / 2, np.shape(squares))
    return np.asarray(draws / (usual_variance + squares / 2), np.float32)


def new_seed(rng: np.random.Generator) -> int:
    return int(rng.bit_generator.random_raw())


def _squares(rows: NDArray[np.float32], groups: NDArray[np.int32], n_groups: int) -> NDArray[np.float64]:
    sums = np.zeros((n_groups, rows.shape[1]))
    _priors.sum_squares(rows, groups, sums)
    return sums


def _pooled(groups: NDArray[np.int32]) -> NDArray[np.int32]:
    """One value says little about its variance, so features that are alone in their groups share one."""
    return np.where(np.bincount(groups)[groups] == 1, 0, groups + 1).astype(np.int32)


class GroupPrior:
    """v_j ~ N(0, diagonal), with a diagonal for each group of features."""

    def __init__(
        self,
        groups: NDArray[np.int32],
        counts: NDArray[np.int64],
        variances: NDArray[np.float32],
        rng: np.random.Generator,
    ) -> None:
        self.groups = _pooled(groups)
        # Features with no ratings stay at zero, and have no say.
        self._sizes = np.bincount(self.groups, counts > 0)[:, np.newaxis]
        self.means = padded_rows(len(groups), len(variances))
        self.precisions = np.tile(1 / variances, (len(self._sizes), 1))
        self._variances, self._rng = variances, rng

    def tasks(self, vectors: NDArray[np.float32], overshoot: float) -> list[Task]:
        return [partial(self._draw, vectors)]

    def _draw(self, vectors: NDArray[np.float32]) -> None:
        squares = _squares(vectors, self.groups, len(self._sizes))
        self.precisions[:] = draw_precision(self._rng, self._variances, self._sizes, squares)


class Predictors(NamedTuple):
    """A table of features by column: feature j has `members` and `amounts` at `starts[j]:starts[j + 1]`."""

    starts: NDArray[np.int64]
    members: NDArray[np.int32]
    amounts: NDArray[np.float32]
    squares: NDArray[np.float32]
    groups: NDArray[np.int32]
    group_sizes: NDArray[np.int64]
    #: The rows of the members with no ratings, as a SciPy matrix. They are left out of the above.
    cold_rows: Any
    #: One more such row, which is added to each of those.
    stand_in: Any

    @classmethod
    def of(cls, table: harness.Features, counts: NDArray[np.int64], runtime: harness.Runtime) -> Self:
        columns = (spell_out(table.starts), table.values)
        starts, (members, amounts) = group_by(table.columns, len(table.names), columns, runtime)
        cold = table.take(counts == 0)
        if len(cold.columns):
            amounts[(counts == 0)[members]] = 0
        squares = np.empty(len(table.names), np.float32)
        _priors.sum_squared_amounts(starts, amounts, squares)
        groups = _pooled(table.groups)
        group_sizes = count_keys(groups, len(table.group_names) + 1)[:, np.newaxis]
        stand_in = _stand_in(table, counts, cold)
        return cls(starts, members, amounts, squares, groups, group_sizes, cold.to_scipy(), stand_in)


def _stand_in(table: harness.Features, counts: NDArray[np.int64], cold: harness.Features) -> Any:
    """The average row of the members with ratings, in the groups that all cold members lack.

    An empty list of rated items may be unlike any that the weights were learned from.
    """
    from scipy.sparse import csr_array

    average = (counts > 0).astype(np.float32) @ table.to_scipy() / np.count_nonzero(counts)
    average[np.isin(table.groups, table.groups[cold.columns])] = 0
    return csr_array(average[np.newaxis].astype(np.float32))


class RegressionPrior:
    """v_m ~ N(Wᵀx_m, diagonal) for a user or an item m with features x_m. W has a prior for each group.

    The columns are independent given the vectors, so each run of LANES of them is a task.
    """

    def __init__(
        self,
        tables: Sequence[Predictors],
        counts: NDArray[np.int64],
        variances: NDArray[np.float32],
        size: int,
        rng: np.random.Generator,
    ) -> None:
        self.groups = np.zeros(len(counts), np.int32)
        self.means = padded_rows(len(counts), len(variances))
        self.precisions = np.reciprocal(variances)[np.newaxis]
        self._tables, self._variances, self._size = tables, variances, size
        self._cold = np.flatnonzero(counts == 0)
        self._rngs = rng.spawn(len(variances) // LANES)
        self._weights = [[padded_rows(len(table.groups), LANES) for table in tables] for _ in self._rngs]
        self._weight_precisions = [
            [np.tile(1 / (_WEIGHT_VARIANCE * lanes), (len(table.group_sizes), 1)) for table in tables]
            for lanes in variances.reshape(-1, LANES)
        ]

    def tasks(self, vectors: NDArray[np.float32], overshoot: float) -> list[Task]:
        return [partial(self._draw, vectors, overshoot, chunk) for chunk in range(len(self._rngs))]

    def _draw(self, vectors: NDArray[np.float32], overshoot: float, chunk: int) -> None:
        rng, lanes = self._rngs[chunk], slice(chunk * LANES, (chunk + 1) * LANES)
        variances, precision = self._variances[lanes], self.precisions[0, lanes]
        deviations = np.subtract(vectors[:, lanes], self.means[:, lanes], padded_rows(len(vectors), LANES))
        cold_means = np.zeros((len(self._cold), LANES), np.float32)
        for table, weights, shrinkage in zip(
            self._tables, self._weights[chunk], self._weight_precisions[chunk], strict=True
        ):
            _priors.draw_weights(table, deviations, precision, weights, shrinkage, overshoot, new_seed(rng))
            squares = _squares(weights, table.groups, len(shrinkage))
            shrinkage[:] = draw_precision(rng, _WEIGHT_VARIANCE * variances, table.group_sizes, squares)
            if len(self._cold):
                cold_means += table.cold_rows @ weights + table.stand_in @ weights
        n_warm = len(vectors) - len(self._cold)
        precision[:] = draw_precision(rng, variances, n_warm, _squares(deviations, self.groups, 1)[0])
        used = vectors[:, : self._size][:, lanes]
        used[self._cold] = cold_means[:, : used.shape[1]]
        np.subtract(vectors[:, lanes], deviations, self.means[:, lanes])
