"""JSON Lines, and a JSON array of objects."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.json

from harness.data.reading.cells.arrays import as_array, tidy
from harness.data.reading.formats.blocks import Block, TextFile, opened
from harness.data.reading.limits import LARGEST_DOCUMENT
from harness.data.reading.options import TableOptions
from harness.data.reading.table import Piece, Table, check_width, head_of, table_of
from harness.errors import InputError

_SAMPLE_ROWS = 1000

Record = dict[str, Any]


def open_json(path: Path, options: TableOptions, is_array: bool) -> Table:
    file = TextFile(path, options.encoding)
    if is_array:
        return _open_array(file)
    first = file.first_block()
    sample = [record for _, record in islice(_records(first), _SAMPLE_ROWS)]
    names = _keys(sample, path)
    columns = [_column(sample, name) for name in names]

    def parse(block: Block, positions: Sequence[int]) -> Piece:
        """Arrow parses a block whose types are those of the first rows, and the json module any other."""
        schema = pa.schema({names[n]: columns[n].type for n in positions})
        text, parsed = block.checked(), None
        with suppress(pa.ArrowException):
            parsed = pyarrow.json.read_json(
                pa.py_buffer(text),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
                pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
            )
        if parsed is None:
            records = [record for _, record in _records(block)]
            parsed = {name: _column(records, name) for name in schema.names}
        arrays = [tidy(parsed[names[n]]) for n in positions]
        return arrays, lambda row: block.place(next(islice(_records(block), row, None))[0])

    return Table(
        source=str(path),
        names=names,
        headed=True,
        head=[head_of(column) for column in columns],
        tasks=lambda positions: (partial(parse, block, positions) for block in file.blocks()),
        expected_rows=file.expected_rows(first),
        description="JSON Lines",
    )


def _open_array(file: TextFile) -> Table:
    path = file.path
    with opened(path) as stream:
        document = stream.read(LARGEST_DOCUMENT + 1)
    if len(document) > LARGEST_DOCUMENT:
        raise InputError(f"{path} is a JSON array of more than {LARGEST_DOCUMENT >> 20} MiB. Use JSON Lines.")
    try:
        records = json.loads(document.decode(file.encoding).removeprefix("\ufeff"))
    except UnicodeError:
        raise file.wrong_encoding(str(path)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
    if not isinstance(records, list) or not all(isinstance(record, dict) for record in records):
        raise InputError(f"{path} is not an array of objects, each with a user and an item.")
    names = _keys(records, path)
    return table_of(
        [_column(records, name) for name in names],
        lambda row: f"{path}, object {row + 1}",
        source=str(path),
        names=names,
        headed=True,
        description="a JSON array",
    )


def _records(block: Block) -> Iterator[tuple[int, Record]]:
    for number, line in enumerate(block.checked().splitlines(), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line.decode())
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", error)
            raise InputError(f"{block.place(number)} is not one whole JSON object: {cause}.") from None
        if not isinstance(record, dict):
            raise InputError(f"{block.place(number)} is not a JSON object.")
        yield number, record


def _keys(records: Sequence[Record], path: Path) -> list[str]:
    keys = list(dict.fromkeys(key for record in records for key in record))
    check_width(len(keys), str(path))
    return keys


def _column(records: Sequence[Record], key: str) -> Any:
    return as_array([record.get(key) for record in records])
