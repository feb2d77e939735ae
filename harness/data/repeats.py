"""Pairs of a user and an item that occur more than once."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from harness.data import _repeats
from harness.data.loaded import RepeatPolicy
from harness.data.ratings import Ratings
from harness.native import Runtime, balanced_bounds, group_by


def settle(rows: Ratings, policy: RepeatPolicy, runtime: Runtime | None = None) -> Ratings:
    """One row for each pair in each context, in the same order; `rows` itself if nothing is repeated.

    A sum or a mean takes the place and the time of the pair's latest row.
    """
    runtime = runtime or Runtime()
    if not has_repeats(rows, runtime):
        return rows
    values = rows.values.copy() if policy in ("sum", "mean") else None
    dropped = superseded(rows, policy, runtime, values)
    return (rows if values is None else replace(rows, values=values)).take(~dropped)


def has_repeats(rows: Ratings, runtime: Runtime) -> bool:
    keys, n_keys = _items_in_context(rows)
    starts, (keys,) = group_by(rows.users, rows.n_users, (keys,), runtime)
    parts = _parts(starts, runtime)
    return any(runtime.map(lambda part: _repeats.any_repeat(parts[part], keys, n_keys), len(parts)))


def superseded(
    rows: Ratings, policy: RepeatPolicy, runtime: Runtime, values: NDArray[np.float32] | None = None
) -> NDArray[np.bool_]:
    """The rows that the policy drops. Given `values`, each pair's sum or mean is left in the row that stays."""
    keys, n_keys = _items_in_context(rows)
    starts, (keys, numbers) = group_by(
        rows.users, rows.n_users, (keys, np.arange(len(rows), dtype=np.int32)), runtime
    )
    dropped = np.zeros(len(rows), np.uint8)
    parts = _parts(starts, runtime)
    latest, mean = policy != "first", policy == "mean"
    runtime.map(
        lambda part: _repeats.merge(
            parts[part], keys, numbers, n_keys, rows.times, latest, mean, dropped, values
        ),
        len(parts),
    )
    return dropped.view(np.bool_)


def _parts(starts: NDArray[np.int64], runtime: Runtime) -> list[NDArray[np.int64]]:
    bounds = balanced_bounds(np.diff(starts), runtime.threads)
    return [starts[bounds[part] : bounds[part + 1] + 1] for part in range(len(bounds) - 1)]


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
