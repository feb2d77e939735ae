"""The most popular items for everyone: the floor that every ranking model must beat."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import harness
from harness.data.columns import check_range
from harness.native import count_keys


@dataclass(eq=False)
class PopularModel(harness.Model):
    """score = the item's number of training rows"""

    thread_safe = True

    scores: NDArray[np.float32]

    def predict(self, queries: harness.Queries) -> NDArray[np.float32]:
        check_range("items", queries.items, len(self.scores))
        return self.scores[queries.items]

    def vectors(self, queries: harness.Queries) -> harness.Vectors:
        return harness.Vectors(np.ones((len(queries), 1), np.float32), self.scores[:, None])

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> "PopularModel":
        return self


class Popular(harness.Algorithm):
    """score = the item's number of training rows

    Every rating counts once, high or low, and so does every interaction. Of labels, only the ones count.
    """

    needs = ("ids",)
    output = "score"

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[PopularModel]:
        items = train.items[train.values > 0] if train.catalog.feedback == "labels" else train.items
        yield PopularModel(count_keys(items, train.n_items).astype(np.float32))


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"popular": Popular}
