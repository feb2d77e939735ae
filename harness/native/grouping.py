"""Rows gathered by key with a threaded counting sort."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.native import _grouping
from harness.native.runtime import Runtime

_FEWEST_ROWS_PER_THREAD = 100_000


class Groups(NamedTuple):
    """Key k owns positions `starts[k]` to `starts[k + 1]` of each column."""

    starts: NDArray[np.int64]
    columns: list[NDArray[Any]]


def count_keys(keys: NDArray[np.int32], n_keys: int) -> NDArray[np.int64]:
    """`numpy.bincount`, without its 64-bit copy of the keys."""
    counts = np.zeros(n_keys, np.int64)
    _grouping.count(keys, counts)
    return counts


def group_by(
    keys: NDArray[np.int32], n_keys: int, columns: Sequence[NDArray[Any]], runtime: Runtime
) -> Groups:
    """Sorts columns of 4-byte or 8-byte values by key. Rows with one key keep their order."""
    if any(len(column) != len(keys) for column in columns):
        raise ValueError("every column must be as long as the keys")
    n_parts = max(1, min(runtime.threads, len(keys) // max(n_keys, _FEWEST_ROWS_PER_THREAD)))
    parts = [slice(len(keys) * part // n_parts, len(keys) * (part + 1) // n_parts) for part in range(n_parts)]
    counts = np.array(runtime.map(lambda part: count_keys(keys[parts[part]], n_keys), n_parts))
    starts = np.concatenate(([0], counts.sum(axis=0).cumsum()))
    cursors = starts[:-1] + counts.cumsum(axis=0) - counts
    grouped = [np.empty(len(keys), column.dtype) for column in columns]

    def scatter(part: int) -> None:
        rows = parts[part]
        for source, target in zip(columns, grouped, strict=True):
            bits = f"i{source.itemsize}"
            _grouping.scatter(keys[rows], cursors[part].copy(), source[rows].view(bits), target.view(bits))

    runtime.map(scatter, n_parts)
    return Groups(starts, grouped)


def spell_out(starts: NDArray[np.int64]) -> NDArray[np.int32]:
    """The key that owns each position."""
    return np.repeat(np.arange(len(starts) - 1, dtype=np.int32), np.diff(starts))


def balanced_bounds(loads: NDArray[np.int64], parts: int) -> NDArray[np.int64]:
    """Cuts positions into at most `parts` runs of about equal load: run r is `bounds[r]:bounds[r + 1]`."""
    running = loads.cumsum()
    cuts = np.searchsorted(running, np.arange(1, parts) * (loads.sum() / parts)) + 1
    return np.unique(np.concatenate(([0], np.minimum(cuts, len(loads)), [len(loads)])))
