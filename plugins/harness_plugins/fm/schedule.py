"""The order of training: rows in visits, visits in slots, and slots in rounds.

It is sized from the data and never from the machine, since it decides the result.
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import group_by
from harness_plugins.fm._descent import Phase

_ROWS_PER_ANONYMOUS_VISIT = 16
_FEWEST_ROUNDS, _MOST_ROUNDS = 2, 64
# The features of rows are not helped along by an id that moves within the round.
_ROUNDS_FOR_ROW_FEATURES = 16
_MOST_SLOTS = 16
_WORK_FOR_THREADS = 20_000
_WORK_OF_WAITING = 400


class Visits(NamedTuple):
    """Visit v has the rows at positions `starts[v]:starts[v + 1]`."""

    starts: NDArray[np.int64]
    items: NDArray[np.int32]
    values: NDArray[np.float32]
    #: Each position's number among the training rows. It may be empty where nothing needs it.
    numbers: NDArray[np.int32]


def visits_by_user(train: harness.Ratings, numbered: bool, runtime: harness.Runtime) -> Visits:
    numbers = np.arange(len(train) if numbered else 0, dtype=np.int32)
    columns = [train.items, train.values, numbers] if numbered else [train.items, train.values]
    starts, grouped = group_by(train.users, train.n_users, columns, runtime)
    return Visits(starts, grouped[0], grouped[1], grouped[2] if numbered else numbers)


def visits_at_random(train: harness.Ratings, rng: np.random.Generator) -> Visits:
    """For rows that share nothing through their user."""
    numbers = rng.permutation(np.arange(len(train), dtype=np.int32))
    starts = np.append(np.arange(0, len(train), _ROWS_PER_ANONYMOUS_VISIT), len(train))
    return Visits(starts, train.items[numbers], train.values[numbers], numbers)


class Sizes(NamedTuple):
    """Every slot keeps a sum for each item and shared feature, and every round ends by merging them.

    Slots and rounds are therefore only as many as keep the merging far cheaper than the visits.
    """

    rows: int
    users: int
    items: int
    shared: int
    user_entries: int
    item_entries: int
    row_entries: int

    @property
    def work(self) -> int:
        """Of one epoch's visits, in units of a row with ids alone."""
        return self.rows + self.user_entries + 2 * self.row_entries

    def n_slots(self) -> int:
        slots = 1 if self.work < _WORK_FOR_THREADS else 2
        while slots < _MOST_SLOTS and 64 * slots * (self.items + self.shared) <= self.work:
            slots *= 2
        return slots

    def n_rounds(self) -> int:
        slots = self.n_slots()
        merging = (
            (2 + slots) * (self.items + self.shared) + self.item_entries + _WORK_OF_WAITING * (slots - 1)
        )
        rounds = self.work // (8 * merging)
        if self.row_entries:
            rounds = max(rounds, min(_ROUNDS_FOR_ROW_FEATURES, self.work // max(self.item_entries, 1)))
        return min(max(rounds, _FEWEST_ROUNDS), _MOST_ROUNDS)


@dataclass(frozen=True)
class Schedule:
    n_slots: int
    #: The visits that have rows, shuffled.
    visits: NDArray[np.int32]
    #: Runs of `visits` with about equal rows, as (start, stop): one for each slot of each round.
    runs: NDArray[np.int64]
    #: Rows of (phase, start, stop), slot by slot.
    tasks: NDArray[np.int64]
    #: The tasks that `runs` are dealt to.
    visiting: NDArray[np.int64]

    @classmethod
    def of(cls, starts: NDArray[np.int64], sizes: Sizes, rng: np.random.Generator) -> Self:
        n_slots, n_rounds = sizes.n_slots(), sizes.n_rounds()
        counts = np.diff(starts)
        visits = rng.permutation(np.flatnonzero(counts)).astype(np.int32)
        passed = np.concatenate(([0], counts[visits].cumsum()))
        bounds = np.searchsorted(passed, _even_bounds(passed[-1], n_rounds * n_slots))

        phases = {Phase.VISIT: 0, Phase.STEP_ITEMS: sizes.items, Phase.STEP_SHARED: sizes.shared}
        if sizes.item_entries:
            phases[Phase.SUM_ITEMS] = sizes.items
        one_round = np.concatenate([_tasks(phase, count, n_slots) for phase, count in phases.items()])
        tasks = np.concatenate([one_round] * n_rounds + [_tasks(Phase.SUM_USERS, sizes.users, n_slots)])
        runs = np.column_stack((bounds[:-1], bounds[1:]))
        return cls(n_slots, visits, runs, tasks, np.flatnonzero(tasks[:, 0] == Phase.VISIT))

    def opening(self, n_items: int) -> NDArray[np.int64]:
        return _tasks(Phase.SUM_ITEMS, n_items, self.n_slots)

    def epoch(self, rng: np.random.Generator) -> NDArray[np.int64]:
        self.tasks[self.visiting, 1:] = self.runs[rng.permutation(len(self.runs))]
        return self.tasks


def _even_bounds(count: int, parts: int) -> NDArray[np.int64]:
    return count * np.arange(parts + 1) // parts


def _tasks(phase: Phase, count: int, n_slots: int) -> NDArray[np.int64]:
    bounds = _even_bounds(count, n_slots)
    return np.column_stack((np.full(n_slots, phase), bounds[:-1], bounds[1:]))
