"""Ratings bucketed into blocks of users × items, so that SGD runs on many threads with one result.

A strip is a run of users, and a band a run of items. A thread takes the next strip and crosses the bands,
entering each once the strip before has left it. No two threads then touch one user or item at once, and
the result is that of a single thread taking the strips in order.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, isqrt
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import balanced_bounds, group_by, spell_out
from harness_plugins.svd import _grid

# Fixed, not read from the machine: the grid decides the order of updates, and so the result.
_STRIP_BYTES = 256 * 1024
_BAND_BYTES = 64 * 1024
_THREAD_BYTES = 1024 * 1024
_FEWEST_ROWS_PER_BLOCK = 512
_PARTS_FOR_THREADS = 32
_BUSIEST_PER_PART = 6
_ROWS_PER_TASK = 1 << 16


class Route(NamedTuple):
    """One epoch's order, and the counters by which its threads keep to it."""

    strips: NDArray[np.int64]
    bands: NDArray[np.int64]
    #: How many strips a thread takes at once. It cannot change the result: each user still meets the bands,
    #: and each item the strips, in one order.
    together: int
    next_ticket: NDArray[np.int64]
    #: For each band, how many strips have left it.
    passed: NDArray[np.int64]
    #: For each strip, the sum of its squared errors.
    squares: NDArray[np.float64]


@dataclass(frozen=True)
class Grid:
    """Block b = strip × n_bands + band holds rows `starts[b]:starts[b + 1]`, shuffled."""

    n_strips: int
    n_bands: int
    starts: NDArray[np.int64]
    users: NDArray[np.int32]
    items: NDArray[np.int32]
    values: NDArray[np.float32]
    strip_order: NDArray[np.int64]
    user_bytes: int

    @classmethod
    def of(
        cls,
        train: harness.Ratings,
        row_bytes: int,
        runtime: harness.Runtime,
        labels: NDArray[np.int32] | None = None,
    ) -> Self:
        """`labels`, one for each training row, are carried in place of the users."""
        most_blocks = max(1, len(train) // _FEWEST_ROWS_PER_BLOCK)
        fewest_strips, fewest_bands = (
            min(isqrt(most_blocks), _parts_for_threads(counts))
            for counts in (train.user_counts, train.item_counts)
        )
        n_strips = max(fewest_strips, train.n_users * row_bytes // _STRIP_BYTES)
        n_strips = min(n_strips, most_blocks // fewest_bands)
        n_bands = min(max(fewest_bands, train.n_items * row_bytes // _BAND_BYTES), most_blocks // n_strips)
        strip_of, n_strips = _parts_of_equal_load(train.user_counts, n_strips)
        band_of, n_bands = _parts_of_equal_load(train.item_counts, n_bands)

        blocks = np.empty(len(train), np.int32)
        runtime.map_slices(
            lambda run: _grid.number_blocks(
                train.users[run], train.items[run], strip_of, band_of, n_bands, blocks[run]
            ),
            len(train),
            _ROWS_PER_TASK,
        )
        columns = (train.users if labels is None else labels, train.items, train.values)
        starts, (users, items, values) = group_by(blocks, n_strips * n_bands, columns, runtime)
        rng = runtime.rng(0)
        seed = int(rng.integers(2**63))
        runtime.map_slices(
            lambda run: _grid.shuffle_blocks(starts, run.start, run.stop, users, items, values, seed),
            n_strips * n_bands,
            n_bands,
        )
        order, user_bytes = rng.permutation(n_strips), train.n_users * row_bytes
        return cls(n_strips, n_bands, starts, users, items, values, order, user_bytes)

    def route(self, rng: np.random.Generator, threads: int = 1) -> Route:
        # Rows that move between cores are the main cost of threads. So a thread takes many strips across
        # the bands at once, and the strips keep their order, which tends to give it the same users again.
        rounds = max(1, ceil(self.user_bytes / (threads * _THREAD_BYTES)))
        return Route(
            strips=self.strip_order,
            bands=rng.permutation(self.n_bands),
            together=ceil(self.n_strips / (threads * rounds)),
            next_ticket=np.zeros(1, np.int64),
            passed=np.zeros(self.n_bands, np.int64),
            squares=np.zeros(self.n_strips),
        )

    def run_epoch(
        self, kernel: Callable[[Route], None], rng: np.random.Generator, runtime: harness.Runtime
    ) -> float:
        """Runs the kernel on each thread. Returns the mean squared error of the rows, each as it was met."""
        threads = min(runtime.threads, self.n_strips, self.n_bands)
        route = self.route(rng, threads)
        runtime.together(lambda: kernel(route), threads)
        return float(route.squares.sum()) / len(self.values)


def _parts_for_threads(counts: NDArray[np.int64]) -> int:
    """Steps on one vector wait for each other, so no user or item should have much of its part to itself."""
    return int(np.clip(counts.sum() // (_BUSIEST_PER_PART * counts.max()), 2, _PARTS_FOR_THREADS))


def _parts_of_equal_load(counts: NDArray[np.int64], parts: int) -> tuple[NDArray[np.int32], int]:
    bounds = balanced_bounds(counts, parts)
    return spell_out(bounds), len(bounds) - 1
