"""Tables whose columns have types: DataFrames and Parquet files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pyarrow as pa

from harness.data.reading.cells.arrays import as_array, text_of
from harness.data.reading.table import (
    Piece,
    Table,
    check_width,
    head_length,
    head_of,
    rows_per_piece,
    table_of,
    task_of,
)
from harness.errors import InputError


def open_frame(frame: Any) -> Table:
    source = "the DataFrame"
    check_width(frame.shape[1], source)
    # `pivot_table` puts the name of the values above every item.
    while frame.columns.nlevels > 1 and frame.columns.get_level_values(0).nunique() == 1:
        frame = frame.droplevel(0, axis="columns")
    index = frame.index
    headed = list(frame.columns) != list(range(frame.shape[1])) or any(index.names)
    names = [text_of(name).strip() if headed else str(n + 1) for n, name in enumerate(frame.columns)]
    columns = [as_array(column) for _, column in frame.items()]
    # An index with a name was a column before `set_index` or `pivot`.
    levels = [level for level, name in enumerate(index.names) if name and name not in frame.columns]
    return table_of(
        [as_array(index.get_level_values(level)) for level in levels] + columns,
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
    def parquet() -> Iterator[Any]:
        try:
            with pyarrow.parquet.ParquetFile(path) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise InputError(f"{path} cannot be read as Parquet: {error}") from None

    def tasks(positions: Sequence[int]) -> Iterator[Callable[[], Piece]]:
        wanted, start = [names[n] for n in positions], 0
        with parquet() as file:
            for batch in file.iter_batches(rows_per_piece(len(wanted)), columns=wanted, use_threads=False):
                yield task_of([batch[name] for name in wanted], start, lambda row: f"{path}, row {row + 1}")
                start += len(batch)

    with parquet() as file:
        names, n_rows = file.schema_arrow.names, file.metadata.num_rows
        first = next(file.iter_batches(head_length(len(names))), None)
    if len(set(names)) < len(names):
        raise InputError(f"{path} has two columns with the same name.")
    return Table(
        source=str(path),
        names=names,
        headed=True,
        head=[] if first is None else [head_of(column) for column in first.columns],
        tasks=tasks,
        expected_rows=n_rows,
        description="Parquet",
    )
