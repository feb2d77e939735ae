"""Funk SVD and biased SVD, on one SGD kernel."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from math import copysign, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import random_rows
from harness_plugins.svd import _sgd
from harness_plugins.svd.grid import Grid
from harness_plugins.svd.model import FactorModel
from harness_plugins.svd.settings import SGD

# The "auto" settings, chosen on validation rows of five data sets with 3 to 200 ratings per user.
_FIRST_STEP, _LAST_STEP = 0.02, 0.001
_USUAL_DENSITY, _FASTEST_PACE = 70, 1.5
_START_LENGTH = 0.1
_BIAS_DAMPING = 2.0
_LEAST_PENALTY, _RARE_PENALTY = 0.03, 1.5
# The widths below LANES for which the kernel is compiled.
_NARROW_WIDTHS = (1, 4)


def _narrowed(rows: NDArray[np.float32], factors: int) -> NDArray[np.float32]:
    width = next((width for width in _NARROW_WIDTHS if factors <= width), None)
    return np.ascontiguousarray(rows[:, :width])


class Side:
    """The users' or the items' parameters, as the kernel reads them."""

    def __init__(self, factors: NDArray[np.float32], penalties: NDArray[np.float32]) -> None:
        self.factors, self.biases = factors, np.zeros(len(factors), np.float32)
        #: λ for each row's bias and for its factors.
        self._penalties = penalties
        #: 1 − γλ, likewise.
        self.kept = np.empty_like(penalties)

    def set_step(self, step: float) -> None:
        np.multiply(self._penalties, np.float32(-step), self.kept)
        self.kept += 1


class SVD(SGD):
    """b += γ(e − λb), p += γ(e·q − λp), q += γ(e·p − λq), all from the old values."""

    def _pace(self, train: harness.Ratings) -> float:
        """Vectors with few ratings get few updates, so on sparse data the auto steps are longer."""
        if self.learning_rate != "auto":
            return 1.0
        return min(_FASTEST_PACE, sqrt(_USUAL_DENSITY / train.density))

    def _start_std(self) -> float:
        # Vectors of one length take equally long to grow, whatever k is.
        return _START_LENGTH / sqrt(max(1, self.factors)) if self.init_std == "auto" else self.init_std

    def _penalties(self, counts: NDArray[np.int64]) -> NDArray[np.float32]:
        if self.regularization != "auto":
            return np.full((len(counts), 2), self.regularization, np.float32)
        counts = np.maximum(counts, 1)
        # counts ** 0.75, by square roots, which round alike on every CPU.
        factors = _LEAST_PENALTY + _RARE_PENALTY / np.sqrt(counts * np.sqrt(counts))
        return np.column_stack((_BIAS_DAMPING / counts, factors)).astype(np.float32)

    def _descend(
        self, train: harness.Ratings, runtime: harness.Runtime, unit: float, biased: bool
    ) -> Iterator[FactorModel]:
        # Dividing the ratings by `unit` is the same as dividing the factors' step by it, and scaling
        # their start by its root. This way the parameters stay in the ratings' own units.
        std = self._start_std() * sqrt(unit)
        # With no mean term, the factors start where their product is the mean.
        centre = 0 if biased else sqrt(abs(train.mean) / self.factors)
        # The penalty holds taste in check, so it goes by the ratings' spread even where `unit` is larger.
        relief = np.float32(train.spread / unit if self.standardize else 1)
        user, item = (
            Side(
                _narrowed(random_rows(counts, self.factors, runtime, stream, std, start), self.factors),
                self._penalties(counts) * relief,
            )
            for stream, counts, start in (
                (1, train.user_counts, centre),
                (2, train.item_counts, copysign(centre, train.mean)),
            )
        )
        mean = train.mean if biased else 0.0
        grid = Grid.of(train, user.factors.shape[1] * user.factors.itemsize, runtime)
        np.subtract(grid.values, np.float32(mean), grid.values)
        rng = runtime.rng(3)
        for step in self._steps(_FIRST_STEP, _LAST_STEP) * self._pace(train):
            user.set_step(step)
            item.set_step(step)
            steps = step / unit, step if biased else 0.0
            kernel = partial(_sgd.run_strips, grid, user, item, *steps, self._largest_error(train))
            loss = grid.run_epoch(kernel, rng, runtime)
            yield FactorModel(
                mean=mean,
                user_biases=user.biases,
                item_biases=item.biases,
                user_factors=user.factors,
                item_factors=item.factors,
                factors=self.factors,
                loss=loss,
            )


class BiasedSVD(SVD):
    """r̂ = μ + b_u + b_i + q_i·p_u

    Fitted by SGD. With `factors: 0` it is the baseline, fitted by SGD too.
    """

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[FactorModel]:
        return self._descend(train, runtime, train.spread if self.standardize else 1.0, biased=True)


class FunkSVD(SVD):
    """r̂ = q_i·p_u

    Fitted by SGD. A user or an item with no training rows gets the mean.
    """

    factors: int = harness.parameter(64, "The length k of each vector.", ge=1, le=4096)

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[FactorModel]:
        # The factors carry the mean too, and one far from zero needs a smaller step.
        unit = max(train.spread, abs(train.mean) / 4) if self.standardize else 1.0
        cold_users = train.user_counts == 0
        item_biases = np.where(train.item_counts == 0, train.mean, 0).astype(np.float32)
        for model in self._descend(train, runtime, unit, biased=False):
            state: dict[str, Any] = model.state() | {"item_biases": item_biases}
            yield FunkModel(**state, cold_users=cold_users, fallback=train.mean)


@dataclass(eq=False, kw_only=True)
class FunkModel(FactorModel):
    """r̂ = q_i·p_u, or the mean for a cold pair. Only cold items have a bias, which is that mean."""

    cold_users: NDArray[np.bool_]
    fallback: float

    def predict(self, queries: harness.Queries) -> NDArray[np.floating[Any]]:
        predictions = super().predict(queries)
        predictions[self.cold_users[queries.users]] = self.fallback
        return predictions

    def vectors(self, queries: harness.Queries) -> harness.Vectors:
        vectors = super().vectors(queries)
        vectors.queries[self.cold_users[queries.users]] = 0
        return vectors
