"""A trained factorization machine."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness
from harness.data.columns import check_range
from harness_plugins.features import RowBlocks
from harness_plugins.fm import _tables
from harness_plugins.fm.habits import Loss
from harness_plugins.svd.model import FactorModel

_ROWS_PER_PASS = 1 << 14


@dataclass(frozen=True, eq=False, kw_only=True)
class Learned(harness.Stored):
    """Every feature's parameters, as trained: on the ratings divided by `unit`."""

    names: harness.Ids
    weights: NDArray[np.float32]
    #: The rows of the user ids, the item ids and the other features, each a padded vector per order.
    factors: tuple[NDArray[np.float32], ...]
    length: int
    order: int
    unit: float


@dataclass(eq=False, kw_only=True)
class FMModel(FactorModel):
    """ŷ = w₀ + Σ w_j·x_j + Σ_{j<l} ⟨v_j, v_l⟩·x_j·x_l + the terms of higher orders

    All of a user's features are summed into one row of `user_factors`, and likewise for items, so that
    a prediction is a dot product once the row's own features have been added to its user's.
    """

    objective: Loss
    #: `user_factors` has a row for each user, or a single row if users have no features.
    n_users: int
    rows: RowBlocks
    learned: Learned

    def predict(self, queries: harness.Queries) -> NDArray[np.floating[Any]]:
        scores = np.empty(len(queries), np.float32)
        for start in range(0, len(queries), _ROWS_PER_PASS):
            run = slice(start, start + _ROWS_PER_PASS)
            plain, asked = self._without_rows(queries.take(run))
            scores[run] = FactorModel.predict(plain, asked)
        if self.objective == "logistic":
            from scipy.special import expit

            return expit(scores, dtype=np.float64)
        return scores

    def vectors(self, queries: harness.Queries) -> harness.Vectors:
        plain, asked = self._without_rows(queries)
        profiles = plain.user_factors[asked.users]
        return harness.Vectors(
            np.column_stack((profiles, np.ones(len(asked), np.float32))), self._item_vectors
        )

    def _without_rows(self, queries: harness.Queries) -> tuple[FactorModel, harness.Queries]:
        """A plain factorization and queries of it that give the same scores."""
        check_range("users", queries.users, self.n_users)
        users = queries.users if len(self.user_biases) > 1 else np.zeros(len(queries), np.int32)
        if not self.rows:
            return self, harness.Queries(users=users, items=queries.items)
        learned, table = self.learned, self.rows.table(queries)
        profiles, gains = self.user_factors[users], np.zeros(len(users), np.float32)
        # The rows' own features are the last.
        n = len(table.names)
        weights, factors = (part[len(part) - n :] for part in (learned.weights, learned.factors[-1]))
        _tables.extend_profiles(table, learned.order, weights, factors, profiles, gains)
        plain = FactorModel(
            mean=self.mean,
            user_biases=self.user_biases[users] + np.float32(learned.unit) * gains,
            item_biases=self.item_biases,
            user_factors=profiles,
            item_factors=self.item_factors,
            factors=self.factors,
        )
        return plain, harness.Queries(users=np.arange(len(users), dtype=np.int32), items=queries.items)

    def latent_factors(self) -> harness.Vectors:
        users, items = super().latent_factors()
        return harness.Vectors(np.broadcast_to(users, (self.n_users, self.factors)), items)

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> FactorModel | None:  # type: ignore[override]
        """By least squares, so only for ratings, and only where rows have no features of their own."""
        return super().fold_in(rows, runtime) if self.objective == "squared" and not self.rows else None

    def embeddings(self, order: int = 2) -> Any:
        """A pandas DataFrame by feature name: the `weight` w, then the vector v of this order.

        They are in the ratings' own units. Features that no training row had are left out.
        """
        import pandas as pd

        learned = self.learned
        if not 2 <= order <= learned.order:
            raise harness.InputError(f"this model has vectors of orders 2 to {learned.order}, not {order}")
        first = (order - 2) * (learned.factors[0].shape[1] // (learned.order - 1))
        vectors = np.concatenate([part[:, first : first + learned.length] for part in learned.factors])
        frame = pd.DataFrame(
            vectors * learned.unit ** (1 / order), pd.Index(list(learned.names), name="feature")
        )
        frame.insert(0, "weight", learned.weights * learned.unit)
        return frame[frame.any(axis=1)]
