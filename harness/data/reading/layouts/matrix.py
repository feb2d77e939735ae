"""Matrices with holes: users down the side and items across the top."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.ratings import Catalog, Ratings
from harness.data.reading.cells.arrays import Cells, as_array, as_text, joined, tidy
from harness.data.reading.cells.numbering import Numbering, id_cells, row_numbers
from harness.data.reading.feedback import to_values, with_feedback
from harness.data.reading.layouts.matrix_shape import shape_of
from harness.data.reading.log import Log, check_rows, rows_after
from harness.data.reading.names import SUMMARIES, is_summary, named
from harness.data.reading.options import ReadOptions
from harness.data.reading.table import Table
from harness.data.reading.turns import results_of
from harness.data.reading.wording import listed, quoted
from harness.errors import InputError
from harness.native import Runtime, count_keys

#: Row numbers, column numbers and values.
Entries = tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]


def read_matrix(tables: Sequence[Table], options: ReadOptions, runtime: Runtime) -> Log:
    numberings, notes = (Numbering(), Numbering()), []
    parts: list[Any] = []
    for table in tables:
        sides, values, note = _read_one(table, options, runtime)
        numbered = [_numbered(*side, numbering) for side, numbering in zip(sides, numberings, strict=True)]
        parts.append((*numbered, values))
        notes.append(note)
    users, items, values = map(np.concatenate, zip(*parts, strict=True)) if parts[1:] else parts[0]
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
        if options.layout is None and is_there.all() and matrix.shape[1] in (3, 4) and len(matrix) > 20:
            raise InputError(
                "The array has no holes, and looks like rows of user, item and rating. Make it a DataFrame, "
                "or set `layout` to matrix."
            )
        down, across, stored = _entries(np.asarray(matrix), is_there)
    else:
        entries = matrix.tocoo(copy=False)
        down, across, stored = entries.row, entries.col, entries.data
    source = "the matrix"
    check_rows(max(len(stored), *matrix.shape), source)
    cells = Cells(as_array(stored), "values", lambda n: f"{source}, at [{down[n]}, {across[n]}]")
    values = to_values(cells, ".", options, options.feedback == "implicit")
    if isinstance(matrix, np.ndarray):
        _check_zeros(values, matrix.size, source, options)
    if (holes := np.isnan(values)).any():
        down, across, values = down[~holes], across[~holes], values[~holes]
    catalog = Catalog(user_ids=row_numbers(matrix.shape[0]), item_ids=row_numbers(matrix.shape[1]))
    # Copies, as the caller may go on to change the matrix.
    rows = Ratings(
        users=down.astype(np.int32), items=across.astype(np.int32), values=values.copy(), catalog=catalog
    )
    note = "Read as a matrix. Users are its rows and items its columns, numbered from 0."
    return with_feedback(
        Log(source=source, rows=rows, notes=[note]), source, options, options.feedback == "implicit"
    )


def _read_one(
    table: Table, options: ReadOptions, runtime: Runtime
) -> tuple[list[tuple[Cells, Any]], Any, str]:
    """For users and then items, their names and each entry's position among them; the values; and a note."""
    shape = shape_of(table, options.missing)
    if not shape.ratings:
        raise InputError(
            f"{table.source} has no columns of ratings. If they were not told apart, set `separator`."
        )
    has_items_down = shape.names is not None and bool(named("item", [table.names[shape.names]]))
    note = f"It is a matrix with {'items' if has_items_down else 'users'} down the side."
    if shape.counts is not None:
        note += f" Column {shape.counts + 1} counts each row's ratings."
    if shape.marks and options.missing is None:
        options = options.model_copy(update={"missing": shape.marks})
        note += f" By those counts, {quoted(shape.marks[0])} stands for no rating."
    if shape.unused:
        note += f" Columns not used: {listed([table.names[n] for n in shape.unused])}."
    positions = shape.ratings if shape.names is None else [shape.names, *shape.ratings]
    convert = partial(_convert, shape.names is not None, table.decimal, options)
    parts, row_names, n_rows = [], [], 0
    for names, height, (down, across, values) in results_of(table.scan(positions, convert), runtime):
        down += n_rows
        parts.append((down, across, values))
        row_names.append(names)
        n_rows += height
    down, across, values = map(np.concatenate, zip(*parts, strict=True))
    _check_zeros(values, n_rows * len(shape.ratings), table.source, options)
    if shape.names is None:
        row_names = [tidy(as_array(np.arange(n_rows) if table.row_names is None else table.row_names))]
    top = [table.names[n] if table.headed else str(number) for number, n in enumerate(shape.ratings)]
    sides = [
        (Cells(joined(row_names), "names", lambda row: f"{table.source}, row {row + 1} of the data"), down),
        (Cells(pa.array(top), "names", lambda n: f"{table.source}, column {shape.ratings[n] + 1}"), across),
    ]
    return sides[::-1] if has_items_down else sides, values, note


def _convert(
    has_names: bool, decimal: str | None, options: ReadOptions, piece: list[Cells]
) -> tuple[Any, int, Entries]:
    names = None
    if has_names:
        kept = ~_summaries(as_text(piece[0].array))
        names, *piece = piece if kept.all() else [cells.filter(kept) for cells in piece]
    height = len(piece[0].array)
    implicit = options.feedback == "implicit"
    try:
        # All cells at once are far quicker to convert, but only a single column can say where an error is.
        grid = to_values(Cells(joined([cells.array for cells in piece]), "", str), decimal, options, implicit)
    except InputError:
        grid = np.concatenate([to_values(cells, decimal, options, implicit) for cells in piece])
    grid = np.ascontiguousarray(grid.reshape(len(piece), height).T)
    is_there = ~np.isnan(grid)
    return None if names is None else names.array, height, _entries(grid, is_there)


def _entries(grid: NDArray[Any], is_there: NDArray[np.bool_]) -> Entries:
    """Twice as fast as `numpy.nonzero` in two dimensions."""
    cells = np.flatnonzero(is_there)
    down = np.repeat(np.arange(len(grid), dtype=np.int32), np.count_nonzero(is_there, axis=1))
    return down, (cells - down * np.int64(grid.shape[1])).astype(np.int32), grid.ravel()[cells]


def _summaries(names: Any) -> NDArray[np.bool_]:
    # Asking about every name would take longer than reading the ratings.
    marked = np.array(pc.match_substring_regex(names, "|".join(SUMMARIES), ignore_case=True))
    marked[marked] = [is_summary(name) for name in names.filter(marked).to_pylist()]
    return marked


def _numbered(names: Cells, positions: NDArray[np.int32], numbering: Numbering) -> NDArray[np.int32]:
    """The number of each entry's row, or column. One with no name may only be empty."""
    names, unnamed = id_cells(names)
    if unnamed.any():
        names.refuse(unnamed & (count_keys(positions, len(unnamed)) > 0), "is empty, but it has ratings.")
    named_numbers = np.empty(np.count_nonzero(~unnamed), np.int32)
    numbering.number(names.array.filter(~unnamed), named_numbers)
    numbers = np.zeros(len(unnamed), np.int32)
    numbers[~unnamed] = named_numbers
    return numbers[positions]


def _check_zeros(values: NDArray[np.float32], n_cells: int, source: str, options: ReadOptions) -> None:
    is_full = np.count_nonzero(~np.isnan(values)) == n_cells
    is_said = options.missing is not None or options.scale or options.feedback
    if is_full and not is_said and np.count_nonzero(values == 0) > 0.3 * n_cells and values.min() == 0:
        raise InputError(
            f"{source} has no holes and many zeros. If 0 stands for no rating, set `missing` to 0. "
            "If it is a rating, set `scale`."
        )
