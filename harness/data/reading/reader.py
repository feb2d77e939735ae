"""The way in: from a path, a DataFrame or a matrix to Data."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from harness.data.loaded import Data
from harness.data.reading.attributes import with_attributes
from harness.data.reading.formats.choice import check_exists, format_of, open_table
from harness.data.reading.formats.frames import open_frame
from harness.data.reading.formats.prize import prize_files, probe_file
from harness.data.reading.layouts.feature_tables import (
    looks_like_features,
    read_feature_table,
    read_libfm_files,
)
from harness.data.reading.layouts.matrix import read_array, read_matrix
from harness.data.reading.layouts.matrix_shape import looks_like_matrix
from harness.data.reading.layouts.probe import with_probe
from harness.data.reading.layouts.roles import with_given_names
from harness.data.reading.layouts.rows import read_rows
from harness.data.reading.load_cache import cached
from harness.data.reading.log import Log, to_data
from harness.data.reading.names import names_both_ids
from harness.data.reading.options import ReadOptions
from harness.data.reading.table import Table
from harness.errors import InputError
from harness.native import Runtime


def read(source: Any, options: ReadOptions | None = None, runtime: Runtime | None = None) -> Data:
    """Reads a file or folder, a pandas DataFrame, a SciPy sparse matrix or a NumPy array with NaN holes.

    The result does not depend on the number of threads. Raises InputError for what the user must mend or say.
    """
    options = options or ReadOptions()
    runtime = runtime or Runtime(threads=pa.cpu_count())

    def finished(log: Log) -> Data:
        return to_data(with_attributes(log, options, runtime), options, runtime)

    if not isinstance(source, str | os.PathLike):
        return finished(_read_object(source, options, runtime))
    path = Path(source).expanduser()
    if str(path).encode(errors="ignore").decode() != str(path):
        raise InputError(f"{path}: the file's name is not UTF-8. Rename it.")
    is_prize = format_of(path, options) == "netflix"
    second = options.test or (probe_file(path) if is_prize else None)
    tables = [table.path for table in (options.user_attributes, options.item_attributes) if table]
    others = [second, *tables] if second else tables
    for file in others:
        check_exists(file)
    return cached(
        [*prize_files(path), *others],
        options.model_dump_json(include=set(ReadOptions.model_fields)),
        lambda: finished(_read_files(path, second, options, runtime)),
    )


def _read_files(path: Path, second: Path | None, options: ReadOptions, runtime: Runtime) -> Log:
    paths = [path, second] if second else [path]
    kind = format_of(path, options)
    if kind == "libfm":
        return read_libfm_files(paths, options, runtime)
    if kind == "netflix" and second:
        log = read_rows([open_table(path, options)], options, runtime)
        return with_probe(log, second, options.encoding, runtime)
    return _read_tables([open_table(each, options) for each in paths], options, runtime)


def _read_object(source: Any, options: ReadOptions, runtime: Runtime) -> Log:
    # Nobody can hold a DataFrame without having imported pandas.
    if isinstance(source, getattr(sys.modules.get("pandas"), "DataFrame", ())):
        test = [open_table(options.test, options)] if options.test else []
        return _read_tables([open_frame(source), *test], options, runtime)
    if not isinstance(source, np.ndarray) and not hasattr(source, "tocoo"):
        raise InputError(
            f"Ratings come from a path, a pandas DataFrame, a SciPy sparse matrix or a NumPy array, "
            f"not from a {type(source).__name__}."
        )
    if options.test or options.columns or options.layout not in (None, "matrix"):
        raise InputError(
            "An array is read as a matrix. For `test`, `columns` or `layout`, make it a DataFrame."
        )
    return read_array(source, options)


def _read_tables(tables: Sequence[Table], options: ReadOptions, runtime: Runtime) -> Log:
    columns = options.columns
    if isinstance(columns, tuple) and (names_both_ids(columns) or not set(columns) <= set(tables[0].names)):
        tables = [with_given_names(table, columns) for table in tables]
    layout = options.layout
    if layout == "features" or (layout is None and looks_like_features(tables[0], options)):
        return read_feature_table(tables, options, runtime)
    if layout == "matrix" or (
        layout is None and not (columns or options.context) and looks_like_matrix(tables[0], options.missing)
    ):
        return read_matrix(tables, options, runtime)
    return read_rows(tables, options, runtime)
