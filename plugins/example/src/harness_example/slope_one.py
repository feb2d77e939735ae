from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import harness


class SlopeOne(harness.Algorithm):
    """r̂_ui = Σ_j n_ij·(r_uj + d_ij) / Σ_j n_ij, over the items j that u rated

    Weighted Slope One (Lemire and Maclachlan 2005). Of the n_ij users who rated both i and j, d_ij is the
    mean of r_i − r_j. This version holds users × items in memory, so it suits small data.
    """

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[harness.Model]:
        ratings, rated = np.zeros((2, train.n_users, train.n_items))
        ratings[train.users, train.items] = train.values
        rated[train.users, train.items] = 1
        both = rated.T @ rated
        np.fill_diagonal(both, 0)
        gaps = rated.T @ ratings
        totals, weights = ratings @ both + rated @ (gaps - gaps.T), rated @ both
        yield Table(np.where(weights > 0, totals / np.maximum(weights, 1), train.mean))


class Table(harness.Model):
    def __init__(self, predictions: NDArray[np.float64]) -> None:
        self.predictions = predictions

    def predict(self, queries: harness.Queries) -> NDArray[np.float64]:
        return self.predictions[queries.users, queries.items]


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"slope_one": SlopeOne}
