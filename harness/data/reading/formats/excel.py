"""A sheet of an Excel workbook."""

import warnings
import zipfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa

from harness.data.reading.cells.arrays import text_of
from harness.data.reading.cells.numbers import decimal_mark
from harness.data.reading.formats.header import columns_of, find_header, known_header
from harness.data.reading.limits import LARGEST_DOCUMENT
from harness.data.reading.options import TableOptions
from harness.data.reading.table import Table, table_of
from harness.data.reading.wording import listed, quoted
from harness.errors import InputError, suggest

_SAMPLE_ROWS = 200


def open_excel(path: Path, options: TableOptions) -> Table:
    try:
        import openpyxl
    except ImportError:
        raise InputError(f"To read {path}, run: pip install 'recsys-harness[excel]'") from None
    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            if sum(part.file_size for part in zipfile.ZipFile(file).infolist()) > LARGEST_DOCUMENT:
                raise InputError(f"{path} unpacks to more than {LARGEST_DOCUMENT >> 20} MiB. Save it as CSV.")
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            sheet = _chosen_sheet(book, path, options)
            numbered = list(_rows(sheet))
    except InputError:
        raise
    # openpyxl lets through whatever its zip and XML readers raise.
    except Exception as error:
        raise InputError(
            f"{path} cannot be read as an .xlsx workbook ({error}). Save it as one, or as CSV."
        ) from None
    source = f"{path}, sheet {quoted(sheet.title)}"
    if not numbered:
        raise InputError(f"{source} is empty.")
    # A table may start some columns from the left edge.
    margin = min(next(n for n, cell in enumerate(row) if cell) for _, row in numbered)
    width = max(len(row) for _, row in numbered)
    rows = [(row + [""] * (width - len(row)))[margin:] for _, row in numbered]
    header = find_header(rows[:_SAMPLE_ROWS], options)
    columns = columns_of(rows[header.start :], len(header.names))
    return table_of(
        [pa.array(column, pa.string()) for column in columns],
        lambda row: f"{source}, row {numbered[header.start + row][0]}",
        source=source,
        names=header.names,
        headed=header.headed,
        description=f"the sheet {quoted(sheet.title)}, {header.description()}",
        decimal=options.decimal or decimal_mark([column[:_SAMPLE_ROWS] for column in columns], ","),
    )


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """Rows that are not blank, with their numbers."""
    # Some programs record a wrong size, which would cut the sheet short.
    sheet.reset_dimensions()
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        if any(row := [text_of(value).strip() for value in values]):
            yield number, row


def _chosen_sheet(book: Any, path: Path, options: TableOptions) -> Any:
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if options.sheet is not None:
        if options.sheet not in sheets:
            raise InputError(f"{path} has no sheet {quoted(options.sheet)}. {suggest(options.sheet, sheets)}")
        return sheets[options.sheet]
    samples = {name: [row for _, row in islice(_rows(sheet), _SAMPLE_ROWS)] for name, sheet in sheets.items()}
    tables = [name for name, rows in samples.items() if sum(len(row) > 1 for row in rows) > 1]
    likely = [name for name in tables if known_header(samples[name], options) is not None] or tables
    if len(likely) > 1:
        raise InputError(f"{path} has several sheets with a table. Set `sheet` to one of {listed(likely)}.")
    return sheets[likely[0]] if likely else book.worksheets[0]
