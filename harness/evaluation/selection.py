"""Ways to pick rows that need no sort, and about a byte per row."""

import numpy as np
from numpy.typing import NDArray

from harness.data.ratings import Ratings
from harness.evaluation import _selection
from harness.native import Runtime, balanced_bounds

# Far from the small stream numbers that data generators and models use with the same seed.
_FIRST_STREAM = 0x5E1EC7 << 32
_FEWEST_ROWS_PER_THREAD = 200_000


def draw(among: NDArray[np.bool_], wanted: int, seed: int, stream: int = 0) -> NDArray[np.bool_]:
    """A mask of `wanted` of the marked rows, drawn evenly. No NumPy release can change the draw."""
    chosen = np.empty(len(among), np.bool_)
    available, number = int(np.count_nonzero(among)), _FIRST_STREAM + stream
    _selection.draw(among.view(np.uint8), available, wanted, seed % 2**64, number, chosen.view(np.uint8))
    return chosen


def highest_per_user(
    rows: Ratings,
    keys: NDArray[np.int64] | NDArray[np.float64],
    quotas: NDArray[np.int64],
    names: NDArray[np.int32],
    runtime: Runtime,
) -> NDArray[np.bool_]:
    """A mask of the `quotas[u]` rows of each user u that have the highest keys.

    Ties go by a lot drawn from each row's name. Rows that share a key and a name are never parted.
    """
    chosen = np.zeros(len(rows), np.bool_)
    bounds = balanced_bounds(quotas, min(runtime.threads, 1 + len(rows) // _FEWEST_ROWS_PER_THREAD))

    def mark(part: int) -> None:
        first, stop = bounds[part : part + 2]
        starts = np.concatenate(([0], quotas[first:stop].cumsum()))
        _selection.mark_highest(rows.users, keys, names, starts, first, chosen.view(np.uint8))

    runtime.map(mark, len(bounds) - 1)
    return chosen


def last_rows(rows: Ratings) -> NDArray[np.int64]:
    """Each user's last row by time, then by position. -1 for a user with none."""
    last = np.full(rows.n_users, -1, np.int64)
    _selection.find_last(rows.users, rows.times, last)
    return last
