"""The model that every plain factorization yields."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import LANES
from harness_plugins.svd import _predict


@dataclass(eq=False, kw_only=True)
class FactorModel(harness.Model):
    """r̂ = μ + b_u + b_i + q_i·p_u

    Users and items with no training rows have zeros, so they get the mean and whichever bias is known.
    """

    thread_safe = True

    mean: float
    user_biases: NDArray[np.float32]
    item_biases: NDArray[np.float32]
    #: Rows that are padded, or narrower than LANES. The first `factors` columns are in use.
    user_factors: NDArray[np.float32]
    item_factors: NDArray[np.float32]
    factors: int
    loss: float | None = None

    def __post_init__(self) -> None:
        width = self.user_factors.shape[1]
        shapes = (self.user_factors.shape, self.item_factors.shape)
        if shapes != ((len(self.user_biases), width), (len(self.item_biases), width)) or (
            width > LANES and width % LANES
        ):
            raise ValueError("each user and item needs a bias and a padded row of one width")

    def predict(self, queries: harness.Queries) -> NDArray[np.floating[Any]]:
        predictions = np.empty(len(queries), np.float32)
        _predict.predict(
            queries.users,
            queries.items,
            self.mean,
            self.user_biases,
            self.item_biases,
            self.user_factors,
            self.item_factors,
            predictions,
        )
        return predictions

    def vectors(self, queries: harness.Queries) -> harness.Vectors:
        users = self.user_factors[queries.users, : self.factors]
        return harness.Vectors(np.column_stack((users, np.ones(len(users), np.float32))), self._item_vectors)

    @cached_property
    def _item_vectors(self) -> NDArray[np.float32]:
        return np.column_stack((self.item_factors[:, : self.factors], self.item_biases))

    def latent_factors(self) -> harness.Vectors:
        return harness.Vectors(self.user_factors[:, : self.factors], self.item_factors[:, : self.factors])

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> "FactorModel":
        """Each new (p_u, b_u) is its posterior mean, with the trained users as the prior."""
        trained = np.column_stack((self.user_factors[:, : self.factors], self.user_biases))
        centre = trained.mean(axis=0, dtype=np.float64)
        prior = (trained - centre).T @ (trained - centre) / len(trained)
        noise = (self.loss or rows.spread**2) * np.eye(len(centre))
        starts, items, values = rows.by_user(runtime)
        solved = np.empty((rows.n_users, len(centre)), np.float32)
        for user, (start, stop) in enumerate(pairwise(starts)):
            rated = items[start:stop]
            design = np.column_stack((self.item_factors[rated, : self.factors], np.ones(len(rated))))
            errors = values[start:stop] - self.mean - self.item_biases[rated] - design @ centre
            gain = prior @ design.T
            solved[user] = centre + np.linalg.solve(gain @ design + noise, gain @ errors)
        user_factors = np.zeros((rows.n_users, self.user_factors.shape[1]), np.float32)
        user_factors[:, : self.factors] = solved[:, :-1]
        return FactorModel(
            mean=self.mean,
            user_biases=solved[:, -1],
            item_biases=self.item_biases,
            user_factors=user_factors,
            item_factors=self.item_factors,
            factors=self.factors,
        )
