"""Matrices with holes: users down the side and items across the top."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from harness.data.ratings import Catalog, Ratings
from harness.data.reading.feedback import to_values, with_feedback
from harness.data.reading.log import Log, check_rows, rows_after
from harness.data.reading.names import hinted, is_row_number, named, names_both_ids, plain
from harness.data.reading.numbering import Numbering, id_cells, row_numbers
from harness.data.reading.numbers import filled, looks_numeric, sample_numbers
from harness.data.reading.options import ROLES, ReadOptions
from harness.data.reading.table import Cells, Table, as_array, as_text, joined, quoted, tidy
from harness.errors import InputError
from harness.native import Runtime

_WIDEST_ROWS_LAYOUT = 5
_FEWEST_HOLES = 0.15
_HIGHEST_USUAL_RATING = 100
_SUMMARIES = ("total", "grandtotal", "sum", "average", "mean")

#: Row numbers, column numbers and values.
Entries = tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]


def looks_like_matrix(table: Table) -> bool:
    names, cells = table.names, table.head[1:]
    numbers = [sample_numbers(column) for column in cells]
    if len(names) < 2 or None in numbers or names_both_ids(names):
        return False
    is_small = all(abs(value) <= _HIGHEST_USUAL_RATING for column in numbers for value in column or ())
    holes = [1 - len(filled(column)) / len(column) for column in table.head]
    has_holes = np.mean(holes[1:]) >= _FEWEST_HOLES and np.count_nonzero(holes) > 1
    if len(names) > _WIDEST_ROWS_LAYOUT:
        return bool(is_small or has_holes) and not (named("rating", names) and hinted("user", names))
    if not is_small or any(search(role, names[1:]) for role in ROLES for search in (named, hinted)):
        return False
    if not table.headed:
        return bool(has_holes or (table.row_names is not None and (holes[0] or holes[1])))
    first = table.head[0]
    if _names_rows(table):
        return (
            len(set(first)) == len(first)
            and len(names) > 2
            and (any(holes[1:]) or not names[0] or len(names) > 3)
        )
    return any(holes) or (table.row_names is not None and table.row_names.dtype.kind not in "iu")


def read_matrix(tables: Sequence[Table], options: ReadOptions, runtime: Runtime) -> Log:
    numberings, parts, notes = (Numbering(), Numbering()), [], []
    for table in tables:
        names, (down, across, values), note = _read_one(table, options, runtime)
        sides = [(names[0], down), (names[1], across)]
        if table.headed and named("item", table.names[:1]):
            sides.reverse()
        numbered = [_numbered(*side, numbering) for side, numbering in zip(sides, numberings, strict=True)]
        parts.append((*numbered, values))
        notes.append(note)
    users, items, values = map(np.concatenate, zip(*parts, strict=True))
    source = tables[0].source
    check_rows(len(values), source)
    user_ids, users = numberings[0].finish(users, f"{source}: the user")
    item_ids, items = numberings[1].finish(items, f"{source}: the item")
    rows = Ratings(
        users=users, items=items, values=values, catalog=Catalog(user_ids=user_ids, item_ids=item_ids)
    )
    is_test = rows_after(len(parts[0][2]), len(rows)) if len(tables) > 1 else None
    log = Log(
        source=source, rows=rows, is_test=is_test, notes=[f"Read as {tables[0].description}.", notes[0]]
    )
    return with_feedback(log, "the matrix", options, options.feedback == "implicit")


def read_array(matrix: Any, options: ReadOptions) -> Log:
    """A NumPy array whose holes are NaN or masked, or a SciPy sparse matrix, whose holes are not stored."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"A matrix of ratings has two dimensions and numbers, not {matrix.ndim} and {matrix.dtype}."
        )
    if isinstance(matrix, np.ndarray):
        is_there = ~np.isnan(np.asarray(matrix)) & ~np.ma.getmaskarray(matrix)
        down, across = np.nonzero(is_there)
        stored = np.asarray(matrix)[is_there]
    else:
        entries = matrix.tocoo()
        down, across, stored = entries.row, entries.col, entries.data
    source = "the matrix"
    check_rows(max(len(stored), *matrix.shape), source)
    cells = Cells(pa.array(stored), "values", lambda n: f"{source}, at [{down[n]}, {across[n]}]")
    values = to_values(cells, ".", options, options.feedback == "implicit")
    if isinstance(matrix, np.ndarray):
        _check_zeros(values, matrix.size, source, options)
    kept = ~np.isnan(values)
    catalog = Catalog(user_ids=row_numbers(matrix.shape[0]), item_ids=row_numbers(matrix.shape[1]))
    rows = Ratings(users=down[kept], items=across[kept], values=values[kept], catalog=catalog)
    note = "Read as a matrix. Users are its rows and items its columns, numbered from 0."
    return with_feedback(
        Log(source=source, rows=rows, notes=[note]), source, options, options.feedback == "implicit"
    )


def _names_rows(table: Table) -> bool:
    """Whether the first column holds ids rather than ratings."""
    corner, numbers = table.names[0], sample_numbers(table.head[0])
    if numbers is None or (table.headed and any(named(role, [corner]) for role in ("user", "item"))):
        return True
    if table.headed and (
        is_row_number(corner) or all(map(looks_numeric, table.names[1:])) > looks_numeric(corner)
    ):
        return True
    is_distinct = len(set(numbers)) == len(table.head[0]) > 10
    return is_distinct and all(number.is_integer() for number in numbers)


def _counted_holes(table: Table, first: int) -> tuple[str, ...] | None:
    """If column `first` counts each row's ratings, as in Jester's files: what stands for a hole, if anything."""
    counts, *columns = table.head[first:]
    if len(columns) < _WIDEST_ROWS_LAYOUT or len(set(counts)) < 3:
        return None
    rows = [filled(row) for row in zip(*columns, strict=True)]
    commonest = tuple(cell for cell, _ in Counter(cell for row in rows for cell in row).most_common(1))
    for marks in ((), commonest):
        if [str(sum(cell not in marks for cell in row)) for row in rows] == counts:
            return marks
    return None


def _read_one(table: Table, options: ReadOptions, runtime: Runtime) -> tuple[list[Cells], Entries, str]:
    """The names down and across, the entries, and a note."""
    note = "It is a matrix of " + ("items by users" if named("item", table.names[:1]) else "users by items")
    marks = _counted_holes(table, 0)
    has_names = marks is None and _names_rows(table)
    marks = _counted_holes(table, 1) if has_names else marks
    first = has_names + (marks is not None)
    if marks is not None:
        note += f", whose column {first} counts each row's ratings"
        if marks and options.missing is None:
            options = options.model_copy(update={"missing": marks})
            note += f", with {quoted(marks[0])} for no rating"
    positions = [n for n in range(first, len(table.names)) if plain(table.names[n]) not in _SUMMARIES]
    if not positions:
        raise InputError(
            f"{table.source} has no columns of ratings. If they were not told apart, set `separator`."
        )
    convert = partial(_convert, has_names, table.decimal, options)
    parts, row_names, n_rows = [], [], 0
    for names, height, (down, across, values) in table.scan([0] * has_names + positions, convert, runtime):
        parts.append((down + np.int32(n_rows), across, values))
        row_names.append(names)
        n_rows += height
    down, across, values = map(np.concatenate, zip(*parts, strict=True))
    _check_zeros(values, n_rows * len(positions), table.source, options)
    if has_names:
        side = joined(row_names)
    else:
        side = tidy(as_array(np.arange(n_rows) if table.row_names is None else table.row_names))
    top = pa.array([table.names[n] if table.headed else str(n - first) for n in positions])
    named_sides = [Cells(array, "names", lambda n: f"{table.source}, name {n + 1}") for array in (side, top)]
    return named_sides, (down, across, values), note + "."


def _convert(
    has_names: bool, decimal: str | None, options: ReadOptions, piece: list[Cells]
) -> tuple[Any, int, Entries]:
    names = None
    if has_names:
        kept = np.array(
            [plain(name) not in _SUMMARIES for name in as_text(piece[0].array).to_pylist()], np.bool_
        )
        names, *piece = piece if kept.all() else [cells.filter(kept) for cells in piece]
    height = len(piece[0].array)
    implicit = options.feedback == "implicit"
    try:
        # All cells at once are far quicker to convert, but only a single column can say where an error is.
        grid = to_values(Cells(joined([cells.array for cells in piece]), "", str), decimal, options, implicit)
    except InputError:
        grid = np.concatenate([to_values(cells, decimal, options, implicit) for cells in piece])
    grid = grid.reshape(len(piece), height).T
    down, across = np.nonzero(~np.isnan(grid))
    return names and names.array, height, (down.astype(np.int32), across.astype(np.int32), grid[down, across])


def _numbered(names: Cells, positions: NDArray[np.int32], numbering: Numbering) -> NDArray[np.int32]:
    """The number of each entry's row, or column. One with no name may only be empty."""
    names, unnamed = id_cells(names)
    names.refuse(
        unnamed & (np.bincount(positions, minlength=len(unnamed)) > 0), "is empty, but it has ratings."
    )
    numbers = np.zeros(np.count_nonzero(~unnamed), np.int32)
    numbering.number(names.array.filter(~unnamed), numbers)
    return numbers[np.cumsum(~unnamed)[positions] - 1]


def _check_zeros(values: NDArray[np.float32], n_cells: int, source: str, options: ReadOptions) -> None:
    is_full = np.count_nonzero(~np.isnan(values)) == n_cells
    is_said = options.missing is not None or options.scale or options.feedback
    if is_full and not is_said and np.count_nonzero(values == 0) > 0.3 * n_cells and values.min() == 0:
        raise InputError(
            f"{source} has no holes and many zeros. If 0 stands for no rating, set `missing` to 0. "
            "If it is a rating, set `scale`."
        )
