"""What `als` and `ials` share: the two sides, and the sweeps that solve each in turn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import LANES, balanced_bounds, padded_rows, random_rows
from harness_plugins.als import _solver
from harness_plugins.svd.model import FactorModel

_MOST_FACTORS = 2048
_LEADING_FACTORS = 12
# The number of conjugate-gradient steps that stands for the exact solver.
_EXACT = 0
_RUNS_PER_THREAD = 4
_FEWEST_RATINGS_PER_RUN = 5000
_ROWS_PER_GRAM = 2048
_MOST_GRAMS = 32
# Solving a row costs about this many ratings' worth before its first rating.
_ROW_OVERHEAD = 16


@dataclass(frozen=True, kw_only=True)
class RowPenalty(harness.Stored):
    """λ = constant + per_root·√n + per_rating·n for a user or an item with n training rows."""

    constant: float = 0.0
    per_root: float = 0.0
    per_rating: float = 0.0

    def of(self, counts: NDArray[np.int64]) -> NDArray[np.float32]:
        return (self.constant + self.per_root * np.sqrt(counts) + self.per_rating * counts).astype(np.float32)


@dataclass(frozen=True, kw_only=True)
class Objective(harness.Stored):
    """The loss that the sweeps lower. A model keeps it, to fold in new users by the same rule."""

    factors: int
    penalty: RowPenalty
    #: How much less of the penalty the leading factors pay: see `shares`.
    relief: float = 0.0
    #: None if there are no biases.
    bias_penalty: RowPenalty | None = None
    mean: float = 0.0
    #: True if the values are confidences, and every other pair counts as a zero.
    implicit: bool = False

    def __post_init__(self) -> None:
        # The kernels rely on this.
        if not 1 <= self.factors <= _MOST_FACTORS:
            raise ValueError(f"ALS takes 1 to {_MOST_FACTORS} factors")

    def shares(self, width: int) -> NDArray[np.float32]:
        """The share of the penalty that each column of a padded row pays."""
        return (np.minimum(np.arange(1, width + 1) / _LEADING_FACTORS, 1) ** self.relief).astype(np.float32)


class Side:
    """The users or the items: their training rows, parameters and penalties, as the kernel reads them."""

    def __init__(self, rows: harness.SparseRows, objective: Objective) -> None:
        self.rows = rows
        self.objective = objective
        self.counts = np.diff(rows.starts)
        self.factors = padded_rows(len(self.counts), objective.factors)
        self.biases = np.zeros(len(self.counts), np.float32)
        self.penalties = objective.penalty.of(self.counts)
        self.shares = objective.shares(self.factors.shape[1])
        self.bias_penalties = (objective.bias_penalty or RowPenalty()).of(self.counts)
        #: Each row's part of the loss after its last update, and how much of that is its penalty.
        self.losses, self.norms = np.zeros((2, len(self.counts)))

    def solve(
        self, factors: NDArray[np.float32], biases: NDArray[np.float32], steps: int, runtime: harness.Runtime
    ) -> None:
        """Updates every row against the other side's parameters."""
        shared = _gram(factors, runtime) if self.objective.implicit else None
        runs = min(runtime.threads * _RUNS_PER_THREAD, 1 + len(self.rows.others) // _FEWEST_RATINGS_PER_RUN)
        bounds = balanced_bounds(self.counts + _ROW_OVERHEAD, runs)
        runtime.map(
            lambda run: _solver.solve(self, factors, biases, shared, steps, *bounds[run : run + 2]),
            len(bounds) - 1,
        )


def solve_new_users(
    rows: harness.Ratings, model: FactorModel, objective: Objective, runtime: harness.Runtime
) -> Side:
    """One exact ALS step, with the model's items held fixed."""
    users = Side(rows.by_user(runtime), objective)
    if model.item_factors.shape != (rows.n_items, users.factors.shape[1]):
        raise ValueError("the rows must number their items as the model does")
    users.solve(model.item_factors, model.item_biases, _EXACT, runtime)
    return users


def _gram(factors: NDArray[np.float32], runtime: harness.Runtime) -> NDArray[np.float32]:
    """Σ x x', in panels of LANES columns, which the kernel reads from top to bottom."""
    # Not by BLAS, whose last bits depend on the processor and the thread count.
    size = max(_ROWS_PER_GRAM, len(factors) // _MOST_GRAMS)
    parts = runtime.map_slices(lambda run: _solver.upper_gram(factors[run]), len(factors), size)
    upper = np.triu(np.sum(parts, axis=0))
    panels = np.hsplit(upper + np.triu(upper, 1).T, len(upper) // LANES)
    return np.concatenate(panels, out=padded_rows(len(upper) * len(panels), LANES))


class AlternatingLeastSquares(harness.IterativeAlgorithm):
    factors: int = harness.parameter(64, "The length k of each vector.", ge=1, le=_MOST_FACTORS)
    n_epochs: int = harness.parameter(10, "Sweeps over the users and then the items.", ge=1)
    solver: Literal["cg", "exact"] = harness.parameter(
        "cg", "cg takes a few conjugate-gradient steps for each user and item. exact uses Cholesky."
    )
    cg_steps: int = harness.parameter(
        3, "Conjugate-gradient steps for each user and item in a sweep.", ge=1, le=10_000
    )
    init_std: float = harness.parameter(
        0.02, "The standard deviation of the items' starting factors.", ge=1e-4, le=100
    )

    def _sweeps(
        self, train: harness.Ratings, objective: Objective, std: float, runtime: harness.Runtime
    ) -> Iterator[tuple[Side, Side, float]]:
        """After each sweep: the users, the items, and the objective divided by the number of rows."""
        users, items = Side(train.by_user(runtime), objective), Side(train.by_item(runtime), objective)
        items.factors = random_rows(items.counts, self.factors, runtime, stream=1, std=std)
        steps = self.cg_steps if self.solver == "cg" else _EXACT
        for _ in range(self.n_epochs):
            users.solve(items.factors, items.biases, steps, runtime)
            items.solve(users.factors, users.biases, steps, runtime)
            yield users, items, max(float(items.losses.sum() + users.norms.sum()), 0.0) / len(train)
