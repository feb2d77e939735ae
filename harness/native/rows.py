"""Matrices laid out for the vector code in vector.pxd."""

import numpy as np
from numpy.typing import NDArray

from harness.native import _rows
from harness.native.runtime import Runtime

LANES = 16
_ROWS_PER_TASK = 2048


def padded_rows(count: int, length: int) -> NDArray[np.float32]:
    """Zeros: `count` rows that start on a cache line, `length` rounded up to a multiple of LANES."""
    width = -(-length // LANES) * LANES
    buffer = np.zeros(count * width + LANES, np.float32)
    start = -buffer.ctypes.data % (LANES * buffer.itemsize) // buffer.itemsize
    return buffer[start : start + count * width].reshape(count, width)


def random_rows(
    counts: NDArray[np.int64], length: int, runtime: Runtime, stream: int, std: float, mean: float = 0.0
) -> NDArray[np.float32]:
    """Padded rows of uniform draws with this mean and deviation. A row whose count is 0 stays zero."""
    rows = padded_rows(len(counts), length)
    seed = int(runtime.rng(stream).integers(2**63))
    runtime.map_slices(
        lambda run: _rows.fill_uniform(rows[run], counts[run], length, mean, std, seed, run.start),
        len(rows),
        _ROWS_PER_TASK,
    )
    return rows
