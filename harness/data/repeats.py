"""Pairs of a user and an item that occur more than once."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data import _repeats
from harness.data.loaded import Data, RepeatPolicy
from harness.data.ratings import Ratings
from harness.native import Runtime, balanced_bounds, group_by

_ROWS_PER_PASS = 1 << 18


def settle(rows: Ratings, policy: RepeatPolicy, runtime: Runtime | None = None) -> Ratings:
    """One row for each pair in each context, in the same order; `rows` itself if nothing is repeated.

    A sum or a mean takes the place and the time of the pair's latest row.
    """
    runtime = runtime or Runtime()
    values = rows.values.copy() if policy in ("sum", "mean") else None
    kept = ~superseded(rows, policy, runtime, values)
    if kept.all():
        return rows
    columns: list[Any] = [rows.times, rows.users, rows.items, rows.values if values is None else values]

    def taken(position: int) -> Any:
        return None if columns[position] is None else columns[position][kept]

    times, users, items, merged = runtime.map(taken, len(columns))
    features = rows.features and rows.features.take(kept)
    return replace(rows, users=users, items=items, values=merged, times=times, features=features)


def one_per_pair(rows: Ratings, policy: RepeatPolicy, runtime: Runtime | None = None) -> Ratings:
    """The rows without their context, which is all that lets a pair occur twice."""
    return rows if rows.features is None else settle(replace(rows, features=None), policy, runtime)


def settled(data: Data, runtime: Runtime | None = None) -> Data:
    """Data from code, held to the readers' rule, so that no random split has a pair on both sides."""
    rows = data.ratings
    if data.history is not None or data.given or rows.features is not None:
        return data
    policy: RepeatPolicy = "sum" if rows.catalog.feedback == "implicit" else data.repeat_policy
    distinct = settle(rows, policy, runtime)
    return data if distinct is rows else replace(data, ratings=distinct, history=rows, repeat_policy=policy)


def superseded(
    rows: Ratings, policy: RepeatPolicy, runtime: Runtime, values: NDArray[np.float32] | None = None
) -> NDArray[np.bool_]:
    """The rows that the policy drops. Given `values`, the row that stays gets the pair's sum or mean."""
    dropped = np.zeros(len(rows), np.uint8)
    keys, n_keys = _items_in_context(rows)
    if (suspects := _suspects(rows, keys, n_keys, runtime)) is not None:
        starts, (keys, suspects) = group_by(
            rows.users[suspects], rows.n_users, (keys[suspects], suspects), runtime
        )
        latest, mean = policy != "first", policy == "mean"
        parts = _parts(starts, runtime)
        runtime.map(
            lambda n: _repeats.merge(
                starts[parts[n]], keys, suspects, n_keys, rows.times, latest, mean, dropped, values
            ),
            len(parts),
        )
    return dropped.view(np.bool_)


def _suspects(
    rows: Ratings, keys: NDArray[np.int32], n_keys: int, runtime: Runtime
) -> NDArray[np.int32] | None:
    """Every row of a repeated pair and a few others, which spares a usual log a sort of its row numbers."""
    starts, (grouped,) = group_by(rows.users, rows.n_users, (keys,), runtime)
    marks = np.zeros(_repeats.N_MARKS, np.uint8)
    parts = _parts(starts, runtime)
    runtime.map(
        lambda n: _repeats.mark_repeats(starts[parts[n]], grouped, n_keys, parts[n].start, marks), len(parts)
    )
    if not marks.any():
        return None
    return np.concatenate(
        runtime.map_slices(
            lambda part: _repeats.marked_rows(rows.users[part], keys[part], marks, part.start),
            len(rows),
            _ROWS_PER_PASS,
        )
    )


def _parts(starts: NDArray[np.int64], runtime: Runtime) -> list[slice]:
    """A run of `starts` for each thread."""
    bounds = balanced_bounds(np.diff(starts), runtime.threads)
    return [slice(bounds[n], bounds[n + 1] + 1) for n in range(len(bounds) - 1)]


def _items_in_context(rows: Ratings) -> tuple[NDArray[np.int32], int]:
    """A number for each row that is the same where the item and the context are, and how many there are."""
    if rows.features is None:
        return rows.items, rows.n_items
    import pyarrow as pa
    import pyarrow.compute as pc

    entries = np.stack((rows.features.columns, rows.features.values.view(np.int32)), axis=1)
    buffers = [None, pa.py_buffer(rows.features.starts * 8), pa.py_buffer(entries)]
    contexts = pc.dictionary_encode(pa.Array.from_buffers(pa.large_binary(), len(rows), buffers))
    both = pc.dictionary_encode(contexts.indices.to_numpy().astype(np.int64) * rows.n_items + rows.items)
    return both.indices.to_numpy(), len(both.dictionary)
