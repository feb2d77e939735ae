"""The training rows as the sampler sees them: ordered by user and time, and indexed from every side."""

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import balanced_bounds, group_by, spell_out

# Fixed, not read from the machine: each task has its own random stream.
_LOAD_PER_TASK = 1 << 14
_MOST_TASKS = 64
_ROWS_PER_SORT = 1 << 16


class Entries(NamedTuple):
    """Member m (a user, an item or a feature) has entries `starts[m]:starts[m + 1]`, one for each rating."""

    starts: NDArray[np.int64]
    #: Where the sampler keeps each entry's rating. None if at the entry's own number.
    positions: NDArray[np.int32] | None = None
    #: A user's items, or an item's users.
    partners: NDArray[np.int32] | None = None
    #: A feature's values.
    amounts: NDArray[np.float32] | None = None


def task_bounds(loads: NDArray[np.int64], lightness: int = 1) -> list[tuple[int, int]]:
    """Runs of about equal load, each worth a task. Light work, by `lightness`, gets longer runs."""
    parts = min(_MOST_TASKS, max(1, int(loads.sum()) // (_LOAD_PER_TASK * lightness)))
    return list(pairwise(balanced_bounds(loads, parts).tolist()))


@dataclass(frozen=True)
class Layout:
    """Owner u has positions `starts[u]:starts[u + 1]`. The owners are the users; without ids there is one."""

    starts: NDArray[np.int64]
    #: The training row at each position.
    rows: NDArray[np.int32]

    @classmethod
    def of(cls, train: harness.Ratings, by_user: bool, by_time: bool, runtime: harness.Runtime) -> Self:
        rows = np.arange(len(train), dtype=np.int32)
        if not by_user:
            return cls(np.array([0, len(train)]), rows)
        starts, (rows,) = group_by(train.users, train.n_users, [rows], runtime)
        if by_time and (times := train.times) is not None:
            bounds = balanced_bounds(train.user_counts, 1 + len(train) // _ROWS_PER_SORT)

            def sort(part: int) -> None:
                run = rows[starts[bounds[part]] : starts[bounds[part + 1]]]
                run[:] = run[np.lexsort((times[run], train.users[run]))]

            runtime.map(sort, len(bounds) - 1)
        return cls(starts, rows)

    def by_user_and_item(self, train: harness.Ratings, runtime: harness.Runtime) -> tuple[Entries, Entries]:
        items = train.items[self.rows]
        columns = (np.arange(len(items), dtype=np.int32), spell_out(self.starts))
        starts, (positions, users) = group_by(items, train.n_items, columns, runtime)
        return Entries(self.starts, partners=items), Entries(starts, positions, users)

    def by_feature(self, table: harness.Features, runtime: harness.Runtime) -> Entries:
        """`table` has a row for each training row."""
        position_of = np.empty_like(self.rows)
        position_of[self.rows] = np.arange(len(self.rows), dtype=np.int32)
        columns = (np.repeat(position_of, np.diff(table.starts)), table.values)
        starts, (positions, amounts) = group_by(table.columns, len(table.names), columns, runtime)
        return Entries(starts, positions, amounts=amounts)
