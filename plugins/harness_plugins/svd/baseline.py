"""Biases alone: the floor that every other model must beat."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import padded_rows
from harness_plugins.svd import _baseline
from harness_plugins.svd.model import FactorModel

_FEWEST_ROWS_PER_PART = 1 << 16
_MOST_PARTS = 16


class Biases(NamedTuple):
    users: NDArray[np.float32]
    items: NDArray[np.float32]
    #: The mean squared error on the training rows.
    loss: float


def damped_biases(
    train: harness.Ratings, user_damping: float, item_damping: float, runtime: harness.Runtime
) -> Iterator[Biases]:
    """Alternates without end: b = Σ(r − μ − the other bias) / (count + damping), items first."""
    part_rows = max(_FEWEST_ROWS_PER_PART, 4 * train.n_users, -(-len(train) // _MOST_PARTS))
    mean = train.mean

    def solve(
        owners: NDArray[np.int32],
        others: NDArray[np.int32],
        other_biases: NDArray[np.float32],
        counts: NDArray[np.int64],
        damping: float,
    ) -> tuple[NDArray[np.float32], float]:
        def add_up(run: slice) -> tuple[NDArray[np.float64], float]:
            sums = np.zeros(len(counts))
            rows = owners[run], others[run], train.values[run]
            return sums, _baseline.sum_residuals(*rows, mean, other_biases, sums)

        parts = runtime.map_slices(add_up, len(train), part_rows)
        sums, squares = (sum(column) for column in zip(*parts, strict=True))
        biases = sums / (np.maximum(counts, 1) + damping)
        squares += (biases * (counts * biases - 2 * sums)).sum()
        return biases.astype(np.float32), max(float(squares), 0) / len(train)

    users = np.zeros(train.n_users, np.float32)
    while True:
        items, _ = solve(train.items, train.users, users, train.item_counts, item_damping)
        users, loss = solve(train.users, train.items, items, train.user_counts, user_damping)
        yield Biases(users, items, loss)


class Baseline(harness.IterativeAlgorithm):
    """r̂ = μ + b_u + b_i

    Fitted by damped alternating means.
    """

    n_epochs: int = harness.parameter(10, "Rounds of item means, then user means.", ge=1)
    user_damping: float = harness.parameter(2.0, "Shrinks b_u as this many average ratings would.", ge=0)
    item_damping: float = harness.parameter(2.0, "Shrinks b_i as this many average ratings would.", ge=0)

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[FactorModel]:
        rounds = damped_biases(train, self.user_damping, self.item_damping, runtime)
        for biases in islice(rounds, self.n_epochs):
            yield FactorModel(
                mean=train.mean,
                user_biases=biases.users,
                item_biases=biases.items,
                user_factors=padded_rows(train.n_users, 0),
                item_factors=padded_rows(train.n_items, 0),
                factors=0,
                loss=biases.loss,
            )
