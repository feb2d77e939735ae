"""Each user's best items from the whole catalogue, in memory that does not grow with users × items."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.data.columns import check_range, check_starts
from harness.data.ratings import Queries, Ratings, SparseRows
from harness.errors import ModelError
from harness.evaluation import _ranking
from harness.evaluation.scoring import Runaway, checked, predict, without_answers
from harness.evaluation.selection import last_rows
from harness.native import Runtime
from harness.plugin.algorithm import Model, Vectors

_QUERIES_PER_TASK = 256
_SCORES_PER_TASK = 1 << 19
_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def last_queries(train: Ratings) -> Queries:
    """Row u asks about user u, at the time and in the context of that user's last training row.

    A user with no training rows is asked about at the last time of all, with no context.
    """
    last = last_rows(train)
    known = last >= 0
    times, features = train.times, train.features
    if times is not None:
        times = np.where(known, times[last], times[last[known]].max())
    if features is not None:
        features = features.take(last[known])
        features = replace(features, starts=features.starts[np.concatenate(([0], known.cumsum()))])
    users = np.arange(train.n_users, dtype=np.int32)
    return Queries(users=users, items=np.zeros_like(users), times=times, features=features)


def top_items(
    model: Model, queries: Queries, seen: SparseRows | None, n_items: int, n: int, runtime: Runtime
) -> NDArray[np.int32]:
    """`Ranker.top`, asked once. With no `seen`, no item is left out."""
    seen = seen or nothing_seen(int(queries.users.max(initial=0)) + 1)
    return Ranker(seen, n_items).top(model, queries, n, runtime)


class _Items(NamedTuple):
    vectors: NDArray[np.float32]
    largest: float
    order: NDArray[np.int32]


class Ranker:
    """Leaves out the items in row u of `seen` for user u. Only for models that have finished training.

    It checks `seen`, and a model's item vectors, just once: for one user that costs more than the ranking.
    """

    def __init__(self, seen: SparseRows, n_items: int) -> None:
        self._starts, self._seen, self._n_items = seen.starts, seen.others, n_items
        # The kernels index by these without checking.
        check_starts(self._starts, len(self._seen))
        check_range("seen items", self._seen, n_items)
        self._items: _Items | None = None

    def top(self, model: Model, queries: Queries, n: int, runtime: Runtime) -> NDArray[np.int32]:
        """For each query, a row of its `min(n, n_items)` best items, best first. `queries.items` is ignored.

        -1 fills the places of a user who runs out. Ties go by a lot drawn from the user and the item,
        which is the same for every model.
        """
        top = np.empty((len(queries), min(n, self._n_items)), np.int32)
        if not top.size:
            return top
        queries = without_answers(queries)
        users, seen = queries.users, (self._starts, self._seen)
        check_range("users", users, len(self._starts) - 1)

        if (vectors := model.vectors(queries)) is not None:
            asking, items = self._checked(vectors, len(queries), f"{type(model).__name__}.vectors")
            runtime.map_slices(
                lambda run: _ranking.top_of_products(
                    asking[run], items.vectors, items.order, users[run], *seen, top[run]
                ),
                len(queries),
                _QUERIES_PER_TASK,
            )
            return top

        alone = Runtime(runtime.seed)

        def rank(run: slice) -> None:
            scores = _all_scores(model, queries.take(run), self._n_items, alone)
            _ranking.top_of_scores(scores, users[run], *seen, top[run])

        size = max(1, _SCORES_PER_TASK // self._n_items)
        (runtime if model.thread_safe else alone).map_slices(rank, len(queries), size)
        return top

    def _checked(self, vectors: Vectors, n_queries: int, source: str) -> tuple[NDArray[np.float32], _Items]:
        if not isinstance(vectors, tuple) or len(vectors) != 2 or np.ndim(vectors[1]) != 2:
            raise ModelError(f"{source} must return harness.Vectors of two matrices, or None")
        width = np.shape(vectors[1])[1]
        asking = checked(vectors[0], (n_queries, width), source)
        known = self._items if self._items and self._items.vectors is vectors[1] else None
        rows = known.vectors if known else checked(vectors[1], (self._n_items, width), source)
        largest = known.largest if known else _largest(rows)
        if width * largest * _largest(asking) > _LARGEST_FLOAT32:
            raise Runaway(f"{source} returned numbers so large that their products overflow")
        asking, rows = np.ascontiguousarray(asking, np.float32), np.ascontiguousarray(rows, np.float32)
        if known is None:
            # With the items that suit the average query first, few later ones disturb a list.
            order = np.argsort(-np.einsum("ik,k->i", rows, asking.mean(axis=0))).astype(np.int32)
            known = self._items = _Items(rows, largest, order)
        return asking, known


def nothing_seen(n_users: int) -> SparseRows:
    return SparseRows(np.zeros(n_users + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))


def _largest(numbers: NDArray[Any]) -> float:
    return max(float(numbers.max(initial=1)), -float(numbers.min(initial=0)))


def _all_scores(model: Model, queries: Queries, n_items: int, runtime: Runtime) -> NDArray[np.floating[Any]]:
    shape = (len(queries), n_items)
    if (scores := model.score_items(queries)) is not None:
        scores = checked(scores, shape, f"{type(model).__name__}.score_items")
        return np.ascontiguousarray(scores, np.float32 if scores.dtype == np.float32 else np.float64)
    pairs = queries.take(np.repeat(np.arange(len(queries)), n_items))
    pairs = replace(pairs, items=np.tile(np.arange(n_items, dtype=np.int32), len(queries)))
    return predict(model, pairs, runtime).reshape(shape)
