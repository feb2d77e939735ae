"""The posterior mean, kept as a few snapshots of the chain."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.data.columns import check_range
from harness.native import LANES
from harness_plugins.bayesian_fm import _predict
from harness_plugins.bayesian_fm.links import LevelLink, LinearLink
from harness_plugins.bayesian_fm.sessions import SessionBiases
from harness_plugins.features import RowBlocks
from harness_plugins.svd.model import FactorModel


@dataclass(eq=False, kw_only=True)
class PosteriorMean(harness.Model):
    """r̂ = link(session biases + Σ_s shares[s] · FM(snapshots[:, s]))

    The link is applied once, so that ranking is a dot product. Without ids there is nothing to rank, and
    r̂ = Σ_s shares[s] · link(intercepts[s] + FM(snapshots[:, s])).
    """

    thread_safe = True

    #: Vector × snapshot × column: the users, the items, then the row features. Column 0 is the bias.
    snapshots: NDArray[np.float32]
    #: Each snapshot's share of the draws. Those not yet begun have 0, and come last.
    shares: NDArray[np.float32]
    intercepts: NDArray[np.float32]
    #: Both are 0 for a model without ids.
    n_users: int
    n_items: int
    row_blocks: RowBlocks
    sessions: tuple[SessionBiases, ...]
    link: LinearLink | LevelLink
    #: The usual variance of the noise, on the scale of the scores.
    noise: float = 1.0

    def __post_init__(self) -> None:
        n_vectors, n_snapshots, width = self.snapshots.shape
        if not self.shares.shape == self.intercepts.shape == (n_snapshots,) or not width or width % LANES:
            raise ValueError("each snapshot needs a share, an intercept and padded rows")
        if min(self.n_users, self.n_items, n_vectors - self.n_users - self.n_items) < 0:
            raise ValueError("each user and item needs a vector")

    @property
    def _features(self) -> NDArray[np.float32]:
        return self.snapshots[self.n_users + self.n_items :]

    @property
    def _items(self) -> NDArray[np.float32]:
        return self.snapshots[self.n_users : self.n_users + self.n_items]

    def predict(self, queries: harness.Queries) -> NDArray[np.floating[Any]]:
        table = self.row_blocks.table(queries)
        if len(table) != len(queries) or len(table.names) != len(self._features):
            raise ValueError("the queries' features are not those of the model")
        if not self.n_users:
            return self._predict_table(queries, table)
        check_range("users", queries.users, self.n_users)
        check_range("items", queries.items, self.n_items)
        scores = np.empty(len(queries), np.float32)
        _predict.score(self, 0, self.shares[: np.count_nonzero(self.shares)], queries, table, scores)
        for sessions in self.sessions:
            sessions.add_to(scores, queries)
        return self.link.apply(scores, queries.users)

    def _predict_table(self, queries: harness.Queries, table: harness.Features) -> NDArray[np.float64]:
        scores, owners = np.empty(len(queries), np.float32), np.zeros(len(queries), np.int32)
        total = np.zeros(len(queries))
        for snapshot in range(np.count_nonzero(self.shares)):
            _predict.score(self, snapshot, np.ones(1, np.float32), queries, table, scores)
            total += np.float64(self.shares[snapshot]) * self.link.apply(
                scores + self.intercepts[snapshot], owners
            )
        # Rounding must not take a probability past 1.
        return total / sum(self.shares.tolist())

    def vectors(self, queries: harness.Queries) -> harness.Vectors | None:
        if not self.n_users:
            return None
        totals = self.snapshots[: self.n_users][queries.users]
        if self.row_blocks:
            features = self._features.reshape(len(self._features), totals.shape[1] * totals.shape[2])
            totals += (self.row_blocks.table(queries).to_scipy() @ features).reshape(totals.shape)
        totals[:, :, 0] = 1
        totals *= self.shares[:, np.newaxis]
        items = self._items.reshape(self.n_items, -1)
        return harness.Vectors(totals.reshape(len(queries), items.shape[1]), items)

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> Self | None:
        """In each snapshot, a regression on the latent values, with the trained users as the prior."""
        if not self.n_users:
            return None
        latent_rows = replace(rows, values=self.link.latents(rows.values))
        users = np.zeros((rows.n_users, *self.snapshots.shape[1:]), np.float32)
        for snapshot in range(np.count_nonzero(self.shares)):
            folded = self._as_factors(snapshot).fold_in(latent_rows, runtime)
            users[:, snapshot] = folded.user_factors
            users[:, snapshot, 0] = folded.user_biases
        return replace(
            self,
            snapshots=np.concatenate((users, self.snapshots[self.n_users :])),
            n_users=rows.n_users,
            sessions=(),
            link=self.link.for_new_users(rows.n_users),
        )

    def _as_factors(self, snapshot: int) -> FactorModel:
        factors = self.snapshots[: self.n_users + self.n_items, snapshot].copy()
        biases = factors[:, 0].copy()
        factors[:, 0] = 0
        return FactorModel(
            mean=0,
            user_biases=biases[: self.n_users],
            item_biases=biases[self.n_users :],
            user_factors=factors[: self.n_users],
            item_factors=factors[self.n_users :],
            factors=factors.shape[1],
            loss=self.noise,
        )
