"""The blocks that differ from row to row: day, months, last item and context."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness_plugins.features.blocks import Block
from harness_plugins.features.scaling import Scaling
from harness_plugins.features.tables import labelled, one_group, one_hot, side_by_side


def _times(queries: harness.Queries) -> NDArray[np.int64]:
    """Rows without times come after all others."""
    return np.full(len(queries), np.iinfo(np.int64).max) if queries.times is None else queries.times


class _RowBlock(harness.Stored, ABC):
    @classmethod
    @abstractmethod
    def of(cls, train: harness.Ratings) -> Self: ...

    @abstractmethod
    def table(self, queries: harness.Queries, training: bool) -> harness.Features: ...


@dataclass(frozen=True, eq=False)
class DayBlock(_RowBlock):
    """The UTC date as a category. A day with no training rows has no feature."""

    days: NDArray[np.int64]
    names: harness.Ids

    @classmethod
    def of(cls, train: harness.Ratings) -> Self:
        days = np.unique(_times(train) // harness.DAY)
        return cls(days, labelled("day", harness.Ids.of(days.astype("datetime64[D]"))))

    def table(self, queries: harness.Queries, training: bool) -> harness.Features:
        days = _times(queries) // harness.DAY
        columns = np.searchsorted(self.days[:-1], days).astype(np.int32)
        return one_hot("day", self.names, columns, self.days[columns] == days)


@dataclass(frozen=True, eq=False)
class MonthsBlock(_RowBlock):
    """The time as a number, standardised. Outside the training dates it holds its nearest value."""

    first: int
    last: int
    mean: float
    deviation: float

    @classmethod
    def of(cls, train: harness.Ratings) -> Self:
        times = _times(train)
        return cls(int(times.min()), int(times.max()), float(times.mean()), max(float(times.std()), 1))

    def table(self, queries: harness.Queries, training: bool) -> harness.Features:
        values = (np.clip(_times(queries), self.first, self.last) - self.mean) / self.deviation
        starts, columns = np.arange(len(queries) + 1), np.zeros(len(queries), np.int32)
        return one_group("months", harness.Ids.of(["months"]), starts, columns, values.astype(np.float32))


@dataclass(frozen=True, eq=False)
class LastItemBlock(_RowBlock):
    """The item of the user's latest training row up to this time."""

    #: The distinct training times, rising.
    moments: NDArray[np.int64]
    #: For each training row, user × len(moments) + the position of its time, rising.
    keys: NDArray[np.int64]
    items: NDArray[np.int32]
    names: harness.Ids

    @classmethod
    def of(cls, train: harness.Ratings) -> Self:
        moments, positions = np.unique(_times(train), return_inverse=True)
        keys = train.users * np.int64(len(moments)) + positions
        order = np.argsort(keys, kind="stable")
        return cls(moments, keys[order], train.items[order], labelled("last_item", train.catalog.item_ids))

    def table(self, queries: harness.Queries, training: bool) -> harness.Features:
        # A training row must not find itself, so it looks strictly before its own time.
        passed = np.searchsorted(self.moments, _times(queries), "left" if training else "right")
        first_keys = queries.users * np.int64(len(self.moments))
        latest = np.searchsorted(self.keys, first_keys + passed) - 1
        known = (latest >= 0) & (self.keys[latest] >= first_keys)
        return one_hot("last_item", self.names, self.items[latest], known)


@dataclass(frozen=True, eq=False)
class ContextBlock(_RowBlock):
    """The row's own columns. A query without them has no features."""

    scaling: Scaling
    #: The features' names and groups, in a table with no rows.
    header: harness.Features

    @classmethod
    def of(cls, train: harness.Ratings) -> Self:
        assert train.features is not None
        return cls(Scaling.of(train.features), train.features.take(slice(0)))

    def table(self, queries: harness.Queries, training: bool) -> harness.Features:
        if queries.features is None:
            return replace(self.header, starts=np.zeros(len(queries) + 1, np.int64))
        return self.scaling.apply(queries.features)


_ROW_BLOCKS: dict[Block, type[_RowBlock]] = {
    "day": DayBlock,
    "months": MonthsBlock,
    "last_item": LastItemBlock,
    "context": ContextBlock,
}


@dataclass(frozen=True, eq=False)
class RowBlocks(harness.Stored):
    """All that a model must keep to work out the per-row features of any queries."""

    parts: tuple[_RowBlock, ...]

    @classmethod
    def of(cls, train: harness.Ratings, blocks: Collection[Block]) -> Self:
        return cls(tuple(kind.of(train) for block, kind in _ROW_BLOCKS.items() if block in blocks))

    def __bool__(self) -> bool:
        return bool(self.parts)

    def table(self, queries: harness.Queries, training: bool = False) -> harness.Features:
        """A row of features for each query, whatever its item. Set `training` for the training rows."""
        return side_by_side([part.table(queries, training) for part in self.parts], len(queries))
