"""Delimited text in its ordinary spellings."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from harness.data.reading.formats.blocks import Block, TextFile
from harness.data.reading.formats.header import columns_of, find_header, known_header, usual_width
from harness.data.reading.limits import LONGEST_LINE
from harness.data.reading.numbers import decimal_mark, looks_numeric
from harness.data.reading.options import SPACES, TableOptions
from harness.data.reading.table import Piece, Table, check_width, counted, head_length, quoted
from harness.errors import InputError

# In order of preference.
_SEPARATORS = {"::": "'::'", "\t": "tabs", ";": "semicolons", ",": "commas", "|": "'|'", SPACES: "spaces"}
# Parsers take a separator of one byte, so a longer one is replaced by this.
_STAND_IN = b"\x1f"
_SAMPLE_ROWS = 100
_SAMPLE_BYTES = 1 << 16

csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


def open_delimited(path: Path, options: TableOptions) -> Table:
    first = TextFile(path, options.encoding).first_block()
    text = first.checked()
    separator = options.separator or _find_separator(text, options)
    lines, rows = _first_rows(text, separator, 0)
    if not rows:
        raise InputError(f"{path} has no rows of data.")
    check_width(usual_width(rows), str(path))
    lines, rows = _first_rows(text, separator, head_length(usual_width(rows)))
    header = find_header(rows, options)
    body = rows[header.start :]
    width = len(header.names)
    file = TextFile(path, options.encoding, separator.encode())
    parser = RowParser(separator, width, max(width, usual_width(body or rows)), lines[header.start])
    head = columns_of([row for row in body if parser.is_data(row)], width)
    return Table(
        source=str(path),
        names=header.names,
        headed=header.headed,
        head=head,
        tasks=lambda positions: (partial(parser.parse, block, positions) for block in file.blocks()),
        expected_rows=file.expected_rows(first),
        description=f"text separated by {_SEPARATORS.get(separator, quoted(separator))}, {header.description()}",
        decimal=options.decimal or decimal_mark(head, separator),
    )


@dataclass(frozen=True)
class RowParser:
    """Arrow parses a regular block. The csv module takes one with ragged rows, and says which line is wrong."""

    separator: str
    width: int
    #: The fields on a usual line: more than `width` if lines end with a separator.
    fields: int
    #: The lines above the data in the first block.
    top_lines: int = 0

    def parse(self, block: Block, positions: Sequence[int]) -> Piece:
        text = block.checked()
        top = self.top_lines if block.number == 0 else 0
        if top:
            text = text[sum(map(len, text.splitlines(keepends=True)[:top])) :]
        text, delimiter = _regular(text, self.separator)

        def place(line: int) -> str:
            return block.place(top + line)

        def place_of_row(row: int) -> str:
            return place(next(islice(self._rows(text, delimiter, place), row, None))[0])

        columns = self._by_arrow(text, delimiter, positions)
        if columns is None:
            rows = [row for _, row in self._rows(text, delimiter, place)]
            columns = [pa.array([row[n] for row in rows], pa.string()) for n in positions]
        if not text.isascii() or any(blank in text for blank in {b" ", b"\t"} - {delimiter}) or b'"' in text:
            columns = [pc.utf8_trim_whitespace(column) for column in columns]
        return columns, place_of_row

    def is_data(self, row: Sequence[str]) -> bool:
        """False for a comment, and for a line of blanks or of dashes."""
        if len(row) == self.fields:
            return True
        return bool("".join(row).strip().strip("-=")) and not row[0].startswith("#")

    def _by_arrow(self, text: bytearray, delimiter: bytes, positions: Sequence[int]) -> list[Any] | None:
        has_quotes = b'"' in text
        # Arrow would keep the quotes of a field that has a space before them.
        if has_quotes and delimiter + b' "' in text:
            return None
        names = [str(n) for n in range(self.fields)]
        wanted = [names[n] for n in positions]
        included = list(dict.fromkeys(wanted + names[self.width :]))
        with suppress(pa.ArrowInvalid):
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
                pyarrow.csv.ParseOptions(delimiter=delimiter.decode(), newlines_in_values=has_quotes),
                pyarrow.csv.ConvertOptions(
                    check_utf8=False,
                    column_types=dict.fromkeys(included, pa.string()),
                    include_columns=included,
                ),
            )
            if not any(pc.max(pc.binary_length(table[name])).as_py() for name in names[self.width :]):
                return [_single(table[name]) for name in wanted]
        return None

    def _rows(
        self, text: bytearray, delimiter: bytes, place: Callable[[int], str]
    ) -> Iterator[tuple[int, list[str]]]:
        for line, _, row in _records(text, delimiter):
            if not self.is_data(row):
                continue
            if len(row) < self.width or "".join(row[self.width :]).strip():
                raise InputError(
                    f"{place(line)}: {quoted(self.separator.join(row))} has {counted(len(row), 'field')}, "
                    f"where {self.width} were expected. Mend the line, or set `separator` if that is wrong."
                )
            yield line, row


def _single(column: Any) -> Any:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _regular(text: bytearray, separator: str) -> tuple[bytearray, bytes]:
    """The same lines with a separator of one byte, and that byte."""
    if separator == SPACES:
        text = text.replace(b"\t", b" ")
        while b"  " in text:
            text = text.replace(b"  ", b" ")
        for end in (b"\n", b"\r"):
            text = text.replace(b" " + end, end).replace(end + b" ", end)
        return text.strip(b" "), b" "
    delimiter = separator.encode()
    return (text, delimiter) if len(delimiter) == 1 else (text.replace(delimiter, _STAND_IN), _STAND_IN)


def _records(text: bytearray, delimiter: bytes) -> Iterator[tuple[int, int, list[str]]]:
    """Each record with its first and last line."""
    lines = io.TextIOWrapper(io.BytesIO(text), "utf-8", newline="")
    reader = csv.reader(lines, delimiter=delimiter.decode(), skipinitialspace=delimiter != b" ")
    last = 0
    for row in reader:
        yield last + 1, (last := reader.line_num), row


def _first_rows(text: bytearray, separator: str, count: int) -> tuple[list[int], list[list[str]]]:
    """At least `count` rows that are not blank, if there are so many, and the lines passed before each."""
    records = _records(*_regular(text, separator))
    lines, rows, cells = [0], [], 0
    for _, last, record in records:
        if any(row := [cell.strip() for cell in record]):
            lines.append(last)
            rows.append(row)
            cells += len(row)
        if len(rows) >= count and (len(rows) >= _SAMPLE_ROWS or cells > _SAMPLE_BYTES):
            break
    return lines, rows


def _find_separator(text: bytearray, options: TableOptions) -> str:
    # Excel's own way to say it.
    if declared := re.match(rb'"?sep=([ -~\t])"?[\r\n]', text):
        return declared[1].decode()
    sample = text[: text.find(b"\n", _SAMPLE_BYTES) + 1 or None]

    def merit(separator: str) -> tuple[bool, bool, bool, float]:
        rows = _first_rows(sample, separator, 0)[1] or [[""]]
        width = usual_width(rows)
        regular = [row for row in rows if len(row) == width]
        numbers = sum(looks_numeric(cell) for row in regular for cell in row) / len(regular)
        # Spaces also stand inside titles and names.
        handicap = 1.5 if separator == SPACES else 0
        is_named = known_header(rows, options) is not None
        is_regular = width > 1 and len(regular) >= 0.6 * len(rows)
        return is_regular and is_named, is_regular, width > 1, numbers - handicap

    return max((each for each in _SEPARATORS if each.encode() in sample or each == ","), key=merit)
