"""JSON Lines, and a JSON array of objects."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json
from numpy.typing import NDArray

from harness.data.reading.cells.arrays import as_array, has_byte
from harness.data.reading.cells.numbers import plain_numbers
from harness.data.reading.formats import _scanning
from harness.data.reading.formats.blocks import Block, TextFile, opened
from harness.data.reading.formats.row_parser import columns_at
from harness.data.reading.limits import LARGEST_DOCUMENT
from harness.data.reading.options import TableOptions
from harness.data.reading.table import Piece, Table, check_width, head_of, table_of
from harness.errors import InputError

_SAMPLE_ROWS = 1000
_MEMBER = rb'\s*"([^"\\]*)"\s*:\s*("(?:[^"\\]|\\.)*"|[-.\w]+)\s*'
_FLAT_LINE = re.compile(rb"\{%b(?:,%b)*\}\r?\n" % (_MEMBER, _MEMBER))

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
        schema = pa.schema({names[n]: columns[n].type for n in positions})
        text = block.checked()
        parsed = _by_kernel(text, schema) or _by_arrow(text, schema)
        if parsed is None:
            records = [record for _, record in _records(block)]
            parsed = {name: _column(records, name) for name in schema.names}
        arrays = [parsed[names[n]] for n in positions]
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


def _by_kernel(text: bytearray, schema: Any) -> dict[str, Any] | None:
    """For lines that differ from the first only in their values, as a program writes them."""
    if not (line := _FLAT_LINE.match(text)):
        return None
    members = list(re.finditer(_MEMBER, line[0]))
    fields = {member[1].decode(): 2 * n + 1 for n, member in enumerate(members)}
    edges = [0, *(edge for member in members for edge in member.span(2)), line.end()]
    frame = [text[start:stop] for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    ends = _scanning.json_field_ends(text, b"".join(frame), np.cumsum([0, *map(len, frame)], dtype=np.int32))
    if ends is None or not fields.keys() >= set(schema.names):
        return None
    width, wanted = 2 * len(members), [fields[name] for name in schema.names]
    columns = {
        field.name: _typed(array, field.type, np.frombuffer(text, np.uint8)[ends[n::width] + 1] == ord('"'))
        for field, n, array in zip(schema, wanted, columns_at(text, ends, width, wanted), strict=True)
    }
    return columns if all(column is not None for column in columns.values()) else None


def _typed(values: Any, kind: Any, is_quoted: NDArray[np.bool_]) -> Any:
    """None unless all these JSON values are plain numbers, or strings with no escapes, as `kind` has it."""
    if kind == pa.string():
        return values if is_quoted.all() and not has_byte(values, "\\") else None
    if kind not in (pa.int64(), pa.float64()) or is_quoted.any():
        return None
    numbers = plain_numbers(values, np.int64 if kind == pa.int64() else np.float64)
    return None if numbers is None else pa.array(numbers)


def _by_arrow(text: bytearray, schema: Any) -> Any:
    """For a block whose types are those of the first rows."""
    with suppress(pa.ArrowException):
        return pyarrow.json.read_json(
            pa.py_buffer(text),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(text) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
        )
    return None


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
