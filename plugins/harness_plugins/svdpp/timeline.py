"""Times turned into what timeSVD++ indexes by: days, bins and each user's deviation."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.data.columns import check_starts, freeze_columns
from harness.native import group_by
from harness_plugins.svdpp import _timeline

_ROWS_PER_TASK = 1 << 16
# Added to a user's reach in time, so that two adjacent days do not count as a full drift.
_SPARE_DAYS = 3


@dataclass(frozen=True, eq=False)
class Slots(harness.Stored):
    """Numbers the distinct (user, key) pairs. User u has the rising keys `keys[starts[u]:starts[u + 1]]`."""

    starts: NDArray[np.int64]
    keys: NDArray[np.int32]

    def __post_init__(self) -> None:
        freeze_columns(self, starts=np.int64, keys=np.int32)
        check_starts(self.starts, len(self.keys))

    @classmethod
    def of(
        cls, users: NDArray[np.int32], keys: NDArray[np.int32], n_users: int, runtime: harness.Runtime
    ) -> tuple[Self, NDArray[np.int32]]:
        """The slots of these rows, and each row's slot. Keys are small numbers from 0."""
        by_key = group_by(keys, int(keys.max()) + 1, [np.arange(len(keys), dtype=np.int32)], runtime)
        numbers, starts, slot_keys = _timeline.number_slots(users, keys, by_key.columns[0], n_users)
        return cls(starts, slot_keys), numbers

    def __len__(self) -> int:
        return len(self.keys)

    def find(self, users: NDArray[np.int32], keys: NDArray[np.int32]) -> NDArray[np.int32]:
        """Each pair's slot. A pair that has none gets `len(self)`."""
        slots = np.empty(len(users), np.int32)
        _timeline.find(self.starts, self.keys, users, keys, slots)
        return slots


@dataclass(frozen=True)
class Calendar(harness.Stored):
    """The UTC days from the first training row to the last, numbered from 0."""

    first_day: int
    n_days: int

    @classmethod
    def of(cls, times: NDArray[np.int64]) -> Self:
        first, last = int(times.min()) // harness.DAY, int(times.max()) // harness.DAY
        return cls(first, last - first + 1)

    def days(self, times: NDArray[np.int64], runtime: harness.Runtime) -> NDArray[np.int32]:
        days = np.empty(len(times), np.int32)

        def convert(run: slice) -> None:
            days[run] = times[run] // harness.DAY - self.first_day

        runtime.map_slices(convert, len(times), _ROWS_PER_TASK)
        return days

    def bins(self, days: NDArray[np.int32], n_bins: int) -> NDArray[np.int32]:
        """Bins of equal length. A day before or after them all is in the nearest."""
        return (days.clip(0, self.n_days - 1).astype(np.int64) * n_bins // self.n_days).astype(np.int32)


@dataclass(frozen=True, eq=False)
class Drift(harness.Stored):
    """dev_u(t) = scale_u · sign(t − t_u)·|t − t_u|^power, held still outside the days on which u rated."""

    power: float
    mean_days: NDArray[np.float64]
    first_days: NDArray[np.int32]
    last_days: NDArray[np.int32]
    #: These keep each deviation between −1 and 1, so that drift can take the same step as the rest.
    scales: NDArray[np.float64]

    @classmethod
    def of(cls, visits: Slots, visit_sizes: NDArray[np.int64], power: float) -> Self:
        active = np.diff(visits.starts) > 0
        first_visits, last_visits = visits.starts[:-1][active], visits.starts[1:][active] - 1
        mean, (first, last) = np.zeros(len(active)), np.zeros((2, len(active)), np.int32)
        first[active], last[active] = visits.keys[first_visits], visits.keys[last_visits]
        totals = np.add.reduceat(visits.keys * visit_sizes, first_visits)
        mean[active] = totals / np.add.reduceat(visit_sizes, first_visits)
        reach = np.maximum(mean - first, last - mean)
        return cls(power, mean, first, last, 1 / np.float_power(reach + _SPARE_DAYS, power))

    def deviations(self, users: NDArray[np.int32], days: NDArray[np.int32]) -> NDArray[np.float32]:
        gaps = days.clip(self.first_days[users], self.last_days[users]) - self.mean_days[users]
        # Unlike `power`, `float_power` does not round differently on each instruction set.
        return np.copysign(self.scales[users] * np.float_power(abs(gaps), self.power), gaps).astype(
            np.float32
        )
