"""Each user's best items from the whole catalogue, in memory that does not grow with users × items."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.columns import check_range, check_starts
from harness.data.ratings import Queries, Ratings, SparseRows
from harness.errors import ModelError
from harness.evaluation import _ranking
from harness.evaluation.scoring import Runaway, checked, in_runs, predict, without_answers
from harness.evaluation.selection import last_rows
from harness.native import Runtime
from harness.plugin.algorithm import Model, Vectors

_QUERIES_PER_TASK = 256
_SCORES_PER_TASK = 1 << 19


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
    """For each query, a row of its `min(n, n_items)` best items, best first. `queries.items` is ignored.

    The items in row u of `seen` are left out for user u, and -1 fills the places of a user who runs out.
    Ties go by a lot drawn from the user and the item, which is the same for every model.
    """
    top = np.empty((len(queries), min(n, n_items)), np.int32)
    if not top.size:
        return top
    queries = without_answers(queries)
    starts, others, _ = nothing_seen(max(0, queries.users.max()) + 1) if seen is None else seen
    # The kernels index by these without checking.
    check_starts(starts, len(others))
    check_range("seen items", others, n_items)
    check_range("users", queries.users, len(starts) - 1)

    if (vectors := model.vectors(queries)) is not None:
        asking, items = _checked_vectors(vectors, len(queries), n_items, f"{type(model).__name__}.vectors")
        # With the items that suit the average query first, few later ones disturb a list.
        order = np.argsort(-np.einsum("ik,k->i", items, asking.mean(axis=0))).astype(np.int32)
        runtime.map_slices(
            lambda run: _ranking.top_of_products(
                asking[run], items, order, queries.users[run], starts, others, top[run]
            ),
            len(queries),
            _QUERIES_PER_TASK,
        )
        return top

    def rank(run: slice) -> None:
        scores = _all_scores(model, queries.take(run), n_items, Runtime(runtime.seed))
        _ranking.top_of_scores(scores, queries.users[run], starts, others, top[run])

    in_runs(model, rank, len(queries), _SCORES_PER_TASK // n_items, runtime)
    return top


def nothing_seen(n_users: int) -> SparseRows:
    return SparseRows(np.zeros(n_users + 1, np.int64), np.empty(0, np.int32), np.empty(0, np.float32))


def _checked_vectors(vectors: Vectors, n_queries: int, n_items: int, source: str) -> Vectors:
    if not isinstance(vectors, tuple) or len(vectors) != 2 or np.ndim(vectors[1]) != 2:
        raise ModelError(f"{source} must return harness.Vectors of two matrices, or None")
    width = np.shape(vectors[1])[1]
    asking = checked(vectors[0], (n_queries, width), source)
    items = checked(vectors[1], (n_items, width), source)
    sizes = [max(1.0, float(part.max(initial=0)), -float(part.min(initial=0))) for part in (asking, items)]
    if width * sizes[0] * sizes[1] > float(np.finfo(np.float32).max):
        raise Runaway(f"{source} returned numbers so large that their products overflow")
    return Vectors(np.ascontiguousarray(asking, np.float32), np.ascontiguousarray(items, np.float32))


def _all_scores(model: Model, queries: Queries, n_items: int, runtime: Runtime) -> NDArray[np.floating[Any]]:
    shape = (len(queries), n_items)
    if (scores := model.score_items(queries)) is not None:
        scores = checked(scores, shape, f"{type(model).__name__}.score_items")
        return np.ascontiguousarray(scores, np.float32 if scores.dtype == np.float32 else np.float64)
    pairs = queries.take(np.repeat(np.arange(len(queries)), n_items))
    pairs = replace(pairs, items=np.tile(np.arange(n_items, dtype=np.int32), len(queries)))
    return predict(model, pairs, runtime).reshape(shape)
