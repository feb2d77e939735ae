"""The models that SVD++ and timeSVD++ yield."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

import harness
from harness_plugins.svd.model import FactorModel
from harness_plugins.svdpp.timeline import Calendar, Drift, Slots


def _products(
    model: FactorModel, factors: NDArray[np.float32], rows: NDArray[np.int32], items: NDArray[np.int32]
) -> NDArray[np.floating[Any]]:
    """factors[rows[n]]·q[items[n]], for each n."""
    return FactorModel(
        mean=0,
        user_biases=np.broadcast_to(np.float32(0), len(factors)),
        item_biases=np.broadcast_to(np.float32(0), len(model.item_factors)),
        user_factors=factors,
        item_factors=model.item_factors,
        factors=model.factors,
    ).predict(harness.Queries(users=rows, items=items))


@dataclass(eq=False, kw_only=True)
class ImplicitModel(FactorModel):
    """r̂ = μ + b_u + b_i + q_i·(p_u + z_u), where `user_factors` holds p_u + z_u."""

    #: p_u and y_j, as padded rows. Only new users need them.
    own_factors: NDArray[np.float32]
    implicit_factors: NDArray[np.float32]

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> FactorModel:
        """z_u follows from which items a new user rated. p_u and b_u are fitted to what it leaves."""
        from scipy.sparse import csr_array

        rated = np.ones(len(rows), np.float32), (rows.users, rows.items)
        z = csr_array(rated, (rows.n_users, rows.n_items)) @ self.implicit_factors
        z /= np.sqrt(np.maximum(rows.user_counts, 1))[:, np.newaxis]
        rest = rows.values - _products(self, z, rows.users, rows.items)
        without_z = replace(self, user_factors=self.own_factors)
        model = FactorModel.fold_in(without_z, replace(rows, values=rest), runtime)
        model.user_factors += z
        return model


@dataclass(frozen=True, eq=False)
class Offsets(harness.Stored):
    """Rows of what is added to a user's bias and vector. The vectors have no width if they are not in use."""

    biases: NDArray[np.float32]
    factors: NDArray[np.float32]


@dataclass(frozen=True, eq=False, kw_only=True)
class UserHistory(harness.Stored):
    """How each user's bias and vector depend on the day."""

    drift: Drift
    #: α_u and a_u.
    per_deviation: Offsets
    #: These two have a last row of zeros, for any day or bin in which a user did not rate.
    per_visit: Offsets
    per_period: Offsets
    visits: Slots
    periods: Slots
    n_bins: int


class _Use(NamedTuple):
    """Query n adds `weights[n]` times row `rows[n]` of the offsets."""

    offsets: Offsets
    rows: NDArray[np.int32]
    weights: NDArray[np.float32] | float


@dataclass(eq=False, kw_only=True)
class TimeModel(harness.Model):
    """r̂ = μ + b_u(t) + b_i(t) + q_i·(p_u(t) + z_u)

    A query with no time is about the day after the training rows end.
    """

    thread_safe = True

    #: All that does not depend on time.
    steady: FactorModel
    calendar: Calendar
    #: Items × bins.
    item_bin_biases: NDArray[np.float32]
    #: None for users who were folded in.
    history: UserHistory | None
    loss: float | None = None

    def predict(self, queries: harness.Queries) -> NDArray[np.floating[Any]]:
        predictions = self.steady.predict(queries)
        days = self._days(queries)
        predictions += self.item_bin_biases[queries.items, self._item_bins(days)]
        for offsets, rows, weights in self._uses(queries.users, days):
            change = offsets.biases[rows]
            if offsets.factors.size:
                change += _products(self.steady, offsets.factors, rows, queries.items)
            predictions += weights * change
        return predictions

    def vectors(self, queries: harness.Queries) -> harness.Vectors:
        days, length = self._days(queries), self.steady.factors
        vectors = np.zeros((len(queries), self._item_vectors.shape[1]), np.float32)
        vectors[:, :length] = self.steady.user_factors[queries.users, :length]
        for offsets, rows, weights in self._uses(queries.users, days):
            if offsets.factors.size:
                vectors[:, :length] += np.reshape(weights, (-1, 1)) * offsets.factors[rows, :length]
        # An item's vector ends with its bias in every bin, of which a query picks one.
        vectors[np.arange(len(queries)), length + self._item_bins(days)] = 1
        return harness.Vectors(vectors, self._item_vectors)

    def latent_factors(self) -> harness.Vectors:
        return self.steady.latent_factors()

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> "TimeModel":
        """Items keep their bins. New users have no drift and no days of their own."""
        rest = rows.values - self.item_bin_biases[rows.items, self._item_bins(self._days(rows))]
        return replace(self, steady=self.steady.fold_in(replace(rows, values=rest), runtime), history=None)

    @cached_property
    def _item_vectors(self) -> NDArray[np.float32]:
        biases = self.steady.item_biases[:, np.newaxis] + self.item_bin_biases
        return np.column_stack((self.steady.item_factors[:, : self.steady.factors], biases))

    def _days(self, queries: harness.Queries) -> NDArray[np.int32]:
        if queries.times is None:
            return np.full(len(queries), self.calendar.n_days, np.int32)
        return self.calendar.days(queries.times, harness.Runtime())

    def _item_bins(self, days: NDArray[np.int32]) -> NDArray[np.int32]:
        return self.calendar.bins(days, self.item_bin_biases.shape[1])

    def _uses(self, users: NDArray[np.int32], days: NDArray[np.int32]) -> list[_Use]:
        if (history := self.history) is None:
            return []
        uses = [
            _Use(history.per_deviation, users, history.drift.deviations(users, days)),
            _Use(history.per_visit, history.visits.find(users, days), 1.0),
        ]
        if history.n_bins:
            periods = history.periods.find(users, self.calendar.bins(days, history.n_bins))
            uses.append(_Use(history.per_period, periods, 1.0))
        return uses
