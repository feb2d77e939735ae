"""The rows that algorithms train on and are asked about."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from harness.data.columns import Rows, check_range, freeze_columns
from harness.data.features import Features
from harness.data.ids import Ids
from harness.data.stored import Stored
from harness.errors import InputError
from harness.native import Runtime, count_keys, group_by

#: Times are microseconds since 1970-01-01 UTC.
SECOND = 1_000_000
DAY = 86_400 * SECOND

#: What `values` holds: ratings, the confidence (above 0) of an implicit interaction, or labels 0 and 1.
Feedback = Literal["ratings", "implicit", "labels"]

# Few enough that the allocator reuses the temporary arrays.
_ROWS_PER_SUM = 1 << 13


@dataclass(frozen=True, eq=False, kw_only=True)
class Catalog(Stored):
    """What a data set's training and test rows share. Users and items are numbered once, over both."""

    user_ids: Ids
    item_ids: Ids
    feedback: Feedback = "ratings"
    #: The declared lowest and highest rating, if any. It is never taken from the rows.
    scale: tuple[float, float] | None = None
    user_features: Features | None = None
    item_features: Features | None = None
    #: False for a plain feature table, where each row is its own user and there is one item.
    has_ids: bool = True

    def __post_init__(self) -> None:
        for ids, features in ((self.user_ids, self.user_features), (self.item_ids, self.item_features)):
            if features is not None and len(features) != len(ids):
                raise ValueError("an attribute table needs one row for each id")


@dataclass(frozen=True, eq=False, kw_only=True)
class Queries(Stored):
    """Rows to predict. They never carry a rating. All arrays are read-only."""

    users: NDArray[np.int32]
    items: NDArray[np.int32]
    times: NDArray[np.int64] | None = None
    #: Each row's context.
    features: Features | None = None

    def __post_init__(self) -> None:
        freeze_columns(self, users=np.int32, items=np.int32, times=np.int64)
        if any(len(column) != len(self) for column in self._columns().values()):
            raise ValueError("every column must have the same number of rows")

    def _columns(self) -> dict[str, NDArray[np.generic] | Features]:
        columns = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: part for name, part in columns.items() if isinstance(part, np.ndarray | Features)}

    def __len__(self) -> int:
        return len(self.users)

    def take(self, rows: Rows) -> Self:
        taken = {
            name: column.take(rows) if isinstance(column, Features) else column[rows]
            for name, column in self._columns().items()
        }
        return replace(self, **taken)  # type: ignore[arg-type]


class SparseRows(NamedTuple):
    """Row r (a user or an item) has the other side's numbers and values at `starts[r]:starts[r + 1]`."""

    starts: NDArray[np.int64]
    others: NDArray[np.int32]
    values: NDArray[np.float32]


@dataclass(frozen=True, eq=False, kw_only=True)
class Ratings(Queries):
    """Queries with their answers."""

    values: NDArray[np.float32]
    catalog: Catalog
    #: On what `harness.load` returns: the whole Data, whose log a split by time needs. Copies drop it.
    origin: Any = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        freeze_columns(self, values=np.float32)
        super().__post_init__()
        # Kernels index by these without checking.
        check_range("users", self.users, self.n_users)
        check_range("items", self.items, self.n_items)

    @property
    def n_users(self) -> int:
        return len(self.catalog.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.catalog.item_ids)

    @property
    def queries(self) -> Queries:
        return Queries(users=self.users, items=self.items, times=self.times, features=self.features)

    @cached_property
    def user_counts(self) -> NDArray[np.int64]:
        """Each user's number of rows here; 0 for a user who appears only elsewhere in the data set."""
        return _read_only(count_keys(self.users, self.n_users))

    @cached_property
    def item_counts(self) -> NDArray[np.int64]:
        return _read_only(count_keys(self.items, self.n_items))

    @property
    def density(self) -> float:
        """The number of rows, over the number of users and items together that have any."""
        return len(self) / int(np.count_nonzero(self.user_counts) + np.count_nonzero(self.item_counts))

    @cached_property
    def scale(self) -> tuple[float, float]:
        """The declared scale, or else the range of these rows."""
        return self.catalog.scale or (float(self.values.min()), float(self.values.max()))

    @cached_property
    def mean(self) -> float:
        return float(self.values.mean(dtype=np.float64))

    @cached_property
    def spread(self) -> float:
        """The standard deviation, or 1 if all values are equal: a unit that makes settings scale-free."""
        squares = sum(
            np.square(self.values[start : start + _ROWS_PER_SUM] - np.float64(self.mean)).sum()
            for start in range(0, len(self), _ROWS_PER_SUM)
        )
        return float(np.sqrt(squares / len(self))) or 1.0

    def by_user(self, runtime: Runtime) -> SparseRows:
        starts, columns = group_by(self.users, self.n_users, (self.items, self.values), runtime)
        return SparseRows(starts, *columns)

    def by_item(self, runtime: Runtime) -> SparseRows:
        starts, columns = group_by(self.items, self.n_items, (self.users, self.values), runtime)
        return SparseRows(starts, *columns)


def check_values(rows: Ratings) -> None:
    """For rows that a program has built. The reader checks its own, and says where the fault lies."""
    if not np.isfinite([rows.values.min(initial=0), rows.values.max(initial=0)]).all():
        raise InputError("every value must be a finite number, and some are NaN or infinite.")
    if rows.catalog.feedback == "labels" and np.count_nonzero(rows.values) != (rows.values == 1).sum():
        raise InputError("the feedback is 'labels', so every value must be 0 or 1.")


def _read_only(counts: NDArray[np.int64]) -> NDArray[np.int64]:
    counts.flags.writeable = False
    return counts
