"""The marked rows of a data set, copied on threads."""

from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data import _subset
from harness.data.ratings import Ratings
from harness.native import Runtime

_ROWS_PER_TASK = 1 << 17


def rows_where(rows: Ratings, mask: NDArray[np.bool_], runtime: Runtime) -> Ratings:
    """`rows.take(mask)`, threaded, and without the mispredicted branch per row of NumPy's masks."""
    columns = {
        name: column
        for name in ("users", "items", "values", "times")
        if (column := getattr(rows, name)) is not None
    }
    marks = np.ascontiguousarray(mask).view(np.uint8)
    sizes = runtime.map_slices(lambda run: np.count_nonzero(marks[run]), len(rows), _ROWS_PER_TASK)
    starts = [0, *accumulate(sizes)]
    taken: dict[str, Any] = {name: np.empty(starts[-1], column.dtype) for name, column in columns.items()}

    def copy(run: slice) -> None:
        number = run.start // _ROWS_PER_TASK
        for name, column in columns.items():
            bits, target = f"i{column.itemsize}", taken[name][starts[number] : starts[number + 1]]
            _subset.copy_marked(column[run].view(bits), marks[run], target.view(bits))

    runtime.map_slices(copy, len(rows), _ROWS_PER_TASK)
    return replace(rows, **taken, features=None if rows.features is None else rows.features.take(mask))
