"""A sparse table of named features: context on ratings, or attributes of users or items."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harness.data.columns import Rows, check_range, check_starts, freeze_columns
from harness.data.ids import Ids
from harness.data.stored import Stored


@dataclass(frozen=True, eq=False, kw_only=True)
class Features(Stored):
    """Compressed sparse rows: row r has `columns` and `values` at `starts[r]:starts[r + 1]`.

    A source column is a group. A category or a list has one feature per value, named like `genre=Drama`,
    with value 1. A number has one feature, named after its group, with its value unscaled.
    """

    starts: NDArray[np.int64]
    columns: NDArray[np.int32]
    values: NDArray[np.float32]
    names: Ids
    #: For each feature, its position in `group_names`.
    groups: NDArray[np.int32]
    group_names: tuple[str, ...]

    def __post_init__(self) -> None:
        freeze_columns(self, starts=np.int64, columns=np.int32, values=np.float32, groups=np.int32)
        if len(self.values) != len(self.columns) or len(self.groups) != len(self.names):
            raise ValueError("each entry needs a value, and each feature a group")
        check_starts(self.starts, len(self.columns))
        check_range("features", self.columns, len(self.names))
        check_range("feature groups", self.groups, len(self.group_names))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def take(self, rows: Rows) -> Self:
        firsts = self.starts[:-1][rows]
        lengths = self.starts[1:][rows] - firsts
        starts = np.concatenate(([0], lengths.cumsum()))
        entries = np.repeat(firsts - starts[:-1], lengths) + np.arange(starts[-1])
        return replace(self, starts=starts, columns=self.columns[entries], values=self.values[entries])

    def to_scipy(self) -> Any:
        from scipy.sparse import csr_array

        return csr_array((self.values, self.columns, self.starts), (len(self), len(self.names)), copy=True)
