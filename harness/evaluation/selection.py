"""Ways to pick rows in time and memory that suit a hundred million of them: none sorts by comparison."""

import numpy as np
from numpy.typing import NDArray

from harness.data.ratings import Ratings
from harness.evaluation import _selection
from harness.native import Runtime, group_by

# Far from the small stream numbers that data generators and models use with the same seed.
_FIRST_STREAM = 0x5E1EC7 << 32
_ROWS_PER_TASK = 1 << 17
_USERS_PER_TASK = 1024


def draw(among: NDArray[np.bool_], wanted: int, seed: int, stream: int = 0) -> NDArray[np.bool_]:
    """A mask of `wanted` of the marked rows, drawn evenly. No NumPy release can change the draw."""
    available, number = int(np.count_nonzero(among)), _FIRST_STREAM + stream
    if wanted >= available:
        return among.copy()
    chosen = np.empty(len(among), np.bool_)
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
    starts, (user_keys, user_names) = group_by(rows.users, rows.n_users, (keys, names), runtime)
    bars, most = np.empty((rows.n_users, _selection.BAR_BYTES), np.uint8), int(quotas.max())
    runtime.map_slices(
        lambda run: _selection.find_bars(
            starts, user_keys, user_names, quotas, run.start, run.stop, most, bars
        ),
        rows.n_users,
        _USERS_PER_TASK,
    )
    chosen = np.empty(len(rows), np.uint8)
    runtime.map_slices(
        lambda run: _selection.mark_from_bars(rows.users[run], keys[run], names[run], bars, chosen[run]),
        len(rows),
        _ROWS_PER_TASK,
    )
    return chosen.view(np.bool_)


def last_rows(rows: Ratings) -> NDArray[np.int64]:
    """Each user's last row by time, then by position. -1 for a user with none."""
    last = np.full(rows.n_users, -1, np.int64)
    _selection.find_last(rows.users, rows.times, last)
    return last
