"""Pairs of a user and an item that occur more than once."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from harness.data import _repeats
from harness.data.loaded import Data, RepeatPolicy
from harness.data.ratings import Ratings, check_values
from harness.data.subset import rows_where
from harness.native import Runtime

_CHUNK = 1 << _repeats.CHUNK_BITS
# A bucket of some 8,000 rows stays in the cache, but dealing rows to very many buckets does not.
_BUCKET_ROW_BITS, _MOST_BUCKET_BITS = 13, 11
_TASKS_PER_THREAD = 4


def settle(rows: Ratings, policy: RepeatPolicy, runtime: Runtime | None = None) -> Ratings:
    """One row for each pair in each context, in the same order; `rows` itself if nothing is repeated.

    A sum or a mean takes the place and the time of the pair's latest row.
    """
    runtime = runtime or Runtime()
    values = rows.values.copy() if policy in ("sum", "mean") else None
    dropped = superseded(rows, policy, runtime, values)
    if not dropped.any():
        return rows
    return rows_where(rows if values is None else replace(rows, values=values), ~dropped, runtime)


def one_per_pair(rows: Ratings, policy: RepeatPolicy, runtime: Runtime | None = None) -> Ratings:
    """The rows without their context, which is all that lets a pair occur twice."""
    return rows if rows.features is None else settle(replace(rows, features=None), policy, runtime)


def settled(data: Data, runtime: Runtime | None = None) -> Data:
    """Data from code, held to the readers' rule, so that no random split has a pair on both sides."""
    rows = data.ratings
    check_values(rows)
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
    either_way = (rows.users, keys, n_keys), (keys, rows.users, rows.n_users)
    if not any(_repeats.is_sorted_and_distinct(*sides) for sides in either_way):
        entries, bounds = _dealt(rows, keys, n_keys, runtime)
        n_buckets = bounds.shape[1] - 1

        def merge(buckets: slice) -> None:
            own = bounds[:, buckets.start : buckets.stop + 1]
            _repeats.merge(entries, own, rows.times, policy != "first", policy == "mean", dropped, values)

        runtime.map_slices(merge, n_buckets, 1 + n_buckets // (_TASKS_PER_THREAD * runtime.threads))
    return dropped.view(np.bool_)


def _dealt(
    rows: Ratings, keys: NDArray[np.int32], n_keys: int, runtime: Runtime
) -> tuple[NDArray[np.uint64], NDArray[np.int32]]:
    """An entry for each row, sorted by bucket within each chunk, and the bounds of each chunk's buckets."""
    pair_bits = (rows.n_users * n_keys).bit_length()
    usual_bits = min(len(rows).bit_length() - _BUCKET_ROW_BITS, _MOST_BUCKET_BITS)
    # The bits of a hash that do not choose its bucket must fit into an entry.
    bucket_bits = max(1, usual_bits, pair_bits + _repeats.CHUNK_BITS - 64)
    entries = np.empty(len(rows), np.uint64)
    bounds = np.zeros((-(-len(rows) // _CHUNK), (1 << bucket_bits) + 1), np.int32)

    def deal(chunk: slice) -> None:
        ends = bounds[chunk.start // _CHUNK, 1:]
        _repeats.deal(rows.users[chunk], keys[chunk], n_keys, pair_bits, bucket_bits, entries[chunk], ends)

    runtime.map_slices(deal, len(rows), _CHUNK)
    return entries, bounds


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
