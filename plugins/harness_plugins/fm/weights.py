"""Each feature's parameters, with the penalty and the brakes that its use in training calls for."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import balanced_bounds, padded_rows, random_rows
from harness_plugins.fm import _tables
from harness_plugins.fm.habits import BRAKES, HABITS, Loss, Role

# These mirror Scalars and Brakes in state.pxd. Of a feature's two brakes, the first is its weight's.
_BRAKES = np.dtype(
    [(name, np.float32) for name in ("penalty", "curvature", "damping", "allowance", "squares")]
)
SCALARS = np.dtype([("weight", np.float32), ("brakes", _BRAKES, 2)])

_ENTRIES_PER_TASK = 1 << 22
# The starting score grows with the number of pairs in a row, so larger rows start with smaller factors.
_CROWD = 16


class Usage(NamedTuple):
    """For each feature, what the training rows that have it add up to."""

    rows: NDArray[np.float64]
    #: Σx². For an id or a category this is `rows`.
    energy: NDArray[np.float64]
    #: Σ|x|.
    size: NDArray[np.float64]
    #: The typical Σ|x| of the table's row in which it stands: how many features move along with it.
    company: NDArray[np.float64]

    @classmethod
    def of_ids(cls, counts: NDArray[np.int64]) -> Self:
        rows = counts.astype(np.float64)
        return cls(rows, rows, rows, np.ones(len(rows)))

    @classmethod
    def of(cls, table: harness.Features, repeats: NDArray[np.int64], runtime: harness.Runtime) -> Self:
        """`repeats` is the number of training rows that share each row of the table."""
        if not len(table.columns):
            return cls.of_ids(np.zeros(len(table.names), np.int64))
        n_parts = 1 + len(table.columns) // max(_ENTRIES_PER_TASK, 50 * len(table.names))
        bounds = balanced_bounds(np.diff(table.starts), n_parts)
        sums = np.zeros((len(bounds) - 1, len(table.names), 4))
        runtime.map(lambda n: _tables.add_usage(table, repeats, bounds[n], bounds[n + 1], sums[n]), len(sums))
        rows, energy, size, mass = sums.sum(axis=0).T
        return cls(rows, energy, size, np.maximum(mass / np.maximum(size, 1e-30), 1))


class Weights(NamedTuple):
    scalars: NDArray[np.void]
    #: For each feature, one padded vector for each order from 2 up.
    factors: NDArray[np.float32]


@dataclass(frozen=True)
class Settings:
    loss: Loss
    factors: int
    order: int
    regularization: float | Literal["auto"]
    init_std: float
    standardize: bool

    def start(self, usage: Usage, role: Role, runtime: harness.Runtime) -> Weights:
        """The weights before training. A feature that no row uses is zero, and stays so."""
        rows = np.maximum(usage.rows, 1)
        scalars = np.zeros(len(rows), SCALARS)
        brakes = scalars["brakes"]
        if self.regularization == "auto":
            penalty = HABITS[self.loss].penalty(role)
            total = penalty.least + penalty.root * np.sqrt(usage.energy) + penalty.linear * usage.energy
            brakes["penalty"][:, 0], brakes["penalty"][:, 1] = penalty.weight / rows, total / rows
        else:
            brakes["penalty"] = self.regularization
        # Gershgorin's bound on what one row adds to the curvature, with all of its features moving at once.
        bound = HABITS[self.loss].curvature * usage.company * usage.size / rows
        brakes["curvature"] = np.outer(bound, BRAKES[role].curvature)
        brakes["damping"] = np.outer(usage.company, BRAKES[role].damping)
        brakes["allowance"] = BRAKES[role].allowance
        return Weights(scalars, self._factors(usage, role, runtime))

    def _factors(self, usage: Usage, role: Role, runtime: harness.Runtime) -> NDArray[np.float32]:
        used = (usage.rows > 0).astype(np.int64)
        stream = 100 * (1 + get_args(Role).index(role))
        # A product of m factors starts as large as a product of two.
        orders = [
            random_rows(used, self.factors, runtime, stream + m, self.init_std ** (2 / m))
            for m in range(2, self.order + 1)
        ]
        factors = orders[0]
        if len(orders) > 1:
            factors = np.concatenate(
                orders, axis=1, out=padded_rows(len(used), len(orders) * factors.shape[1])
            )
        crowded = usage.company > _CROWD
        factors[crowded] *= np.sqrt(_CROWD / usage.company[crowded, None])
        return factors
