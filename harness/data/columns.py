"""The one form that every column of data takes."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

#: Chosen rows: a boolean mask, row numbers or a slice.
Rows: TypeAlias = NDArray[np.bool_] | NDArray[np.integer[Any]] | slice


def freeze_columns(owner: object, **dtypes: DTypeLike) -> None:
    """Makes these fields of a frozen dataclass flat, contiguous and read-only, with no copy if it can."""
    for name, dtype in dtypes.items():
        if (given := getattr(owner, name)) is None:
            continue
        column = np.ascontiguousarray(given, dtype).view()
        was_cast = column.dtype != getattr(given, "dtype", None)
        if was_cast and column.dtype.kind == "i" and not np.array_equal(column, given):
            raise ValueError(f"{name} must be whole numbers that fit {column.dtype}")
        if column.ndim != 1:
            raise ValueError(f"{name} must have one dimension, not {column.ndim}")
        column.flags.writeable = False
        object.__setattr__(owner, name, column)


def check_range(name: str, indexes: NDArray[np.int32], count: int) -> None:
    # Seen as unsigned, a negative index is huge, so one pass checks both ends.
    if len(indexes) and indexes.view(np.uint32).max() >= count:
        raise ValueError(f"{name} must be numbered from 0 to {count - 1}")


def check_starts(starts: NDArray[np.int64], total: int) -> None:
    if not len(starts) or starts[0] != 0 or starts[-1] != total or (starts[1:] < starts[:-1]).any():
        raise ValueError(f"starts must rise from 0 to {total}")
