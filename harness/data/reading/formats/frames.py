"""Tables whose columns have types: DataFrames and Parquet files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from harness.data.reading.cells.arrays import text_of
from harness.data.reading.table import (
    Piece,
    Table,
    check_width,
    head_length,
    head_of,
    piece_at,
    rows_per_piece,
    table_of,
)
from harness.errors import InputError

# A larger row group is read bit by bit, on one thread.
_MOST_CELLS_AT_ONCE = 1 << 23
_BUFFER_BYTES = 1 << 18


def open_frame(frame: Any) -> Table:
    source = "the DataFrame"
    check_width(frame.shape[1], source)
    # `pivot_table` puts the name of the values above every item.
    while frame.columns.nlevels > 1 and frame.columns.get_level_values(0).nunique() == 1:
        frame = frame.droplevel(0, axis="columns")
    index = frame.index
    headed = list(frame.columns) != list(range(frame.shape[1])) or any(index.names)
    names = [text_of(name).strip() if headed else str(n + 1) for n, name in enumerate(frame.columns)]
    # Before pandas 3, `reset_index` would copy the data, and a float index would be sliced by its labels.
    frame = frame.copy(deep=False)
    frame.index = range(len(frame))
    columns = [column for _, column in frame.items()]
    # An index with a name was a column before `set_index` or `pivot`.
    levels = [level for level, name in enumerate(index.names) if name and name not in frame.columns]
    return table_of(
        [index.get_level_values(level) for level in levels] + columns,
        lambda row: f"{source}, row {index[row]}",
        source=source,
        names=[str(index.names[level]) for level in levels] + names,
        headed=headed,
        description="a DataFrame",
        row_names=None if levels else index,
    )


def open_parquet(path: Path) -> Table:
    import pyarrow.parquet

    @contextmanager
    def parquet(**settings: Any) -> Iterator[Any]:
        try:
            with pyarrow.parquet.ParquetFile(
                path, pre_buffer=False, buffer_size=_BUFFER_BYTES, **settings
            ) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from None

    def place(row: int) -> str:
        return f"{path}, row {row + 1}"

    def batches(group: int, wanted: list[str], size: int) -> Iterator[list[Any]]:
        with parquet(metadata=metadata, read_dictionary=_coded(metadata.row_group(group))) as file:
            for batch in file.iter_batches(size, [group], wanted, use_threads=False):
                yield [batch[name] for name in wanted]

    def whole_group(group: int, wanted: list[str], start: int) -> Piece:
        columns = zip(*batches(group, wanted, metadata.row_group(group).num_rows), strict=True)
        return piece_at(
            start, [parts[0] if len(parts) == 1 else pa.chunked_array(parts) for parts in columns], place
        )

    def tasks(positions: Sequence[int]) -> Iterator[Callable[[], Piece]]:
        wanted, start = [names[n] for n in positions], 0
        for group in range(metadata.num_row_groups):
            if 0 < (count := metadata.row_group(group).num_rows) <= _MOST_CELLS_AT_ONCE // len(wanted):
                yield partial(whole_group, group, wanted, start)
                start += count
                continue
            for arrays in batches(group, wanted, rows_per_piece(len(wanted))):
                yield partial(piece_at, start, arrays, place)
                start += len(arrays[0])

    with parquet() as file:
        names, metadata = file.schema_arrow.names, file.metadata
        first = next(file.iter_batches(head_length(len(names))), None)
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two columns with the same name.")
    return Table(
        source=str(path),
        names=names,
        headed=True,
        head=[] if first is None else [head_of(column) for column in first.columns],
        tasks=tasks,
        expected_rows=metadata.num_rows,
        description="Parquet",
    )


def _coded(group: Any) -> list[str]:
    """The columns of text that take so little room that they must be codes, which are quick to number."""
    columns = map(group.column, range(group.num_columns))
    return [
        column.path_in_schema
        for column in columns
        if column.physical_type == "BYTE_ARRAY"
        and "." not in column.path_in_schema
        and column.total_uncompressed_size < 4 * column.num_values
    ]
