"""Splits a block of delimited text into columns."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from harness.data.reading.formats import _scanning
from harness.data.reading.formats.blocks import Block
from harness.data.reading.limits import LONGEST_LINE
from harness.data.reading.options import SPACES
from harness.data.reading.table import Piece
from harness.data.reading.wording import counted, quoted
from harness.errors import InputError

# Parsers take a separator of one byte, so a longer one is replaced by this.
_STAND_IN = b"\x1f"

csv.field_size_limit(max(csv.field_size_limit(), 2 * LONGEST_LINE))


@dataclass(frozen=True)
class RowParser:
    """A kernel cuts up a block of plain lines. Arrow parses one with quotes or blank lines.

    The csv module takes what Arrow refuses: it passes over comments, and says which line is wrong.
    """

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
            text = text[sum(map(len, islice(_lines(text, "latin-1"), top))) :]
        text, delimiter = regular(text, self.separator)

        def rows() -> Iterator[tuple[int, list[str]]]:
            return self._rows(text, delimiter, lambda line: block.place(top + line))

        has_quotes = b'"' in text
        wanted = [*positions, *range(self.width, self.fields)]
        columns = None if has_quotes else self._by_kernel(text, delimiter, wanted)
        is_trimmed = columns is not None and block.is_ascii
        columns = columns or self._by_arrow(text, delimiter, wanted, has_quotes)
        if not columns or any(pc.max(pc.binary_length(spare)).as_py() for spare in columns[len(positions) :]):
            parsed = [row for _, row in rows()]
            columns = [pa.array([row[n] for row in parsed], pa.string()) for n in positions]
        columns = columns[: len(positions)]
        if not is_trimmed:
            columns = [pc.utf8_trim_whitespace(column) for column in columns]
        return columns, lambda row: block.place(top + next(islice(rows(), row, None))[0])

    def is_data(self, row: Sequence[str]) -> bool:
        """False for a comment, and for a line of blanks or of dashes."""
        if len(row) == self.fields:
            return True
        return bool("".join(row).strip().strip("-=`")) and not row[0].startswith("#")

    def _by_kernel(self, text: bytearray, delimiter: bytes, wanted: list[int]) -> list[Any] | None:
        # With a single field, a blank line would pass for a row.
        if self.fields == 1 or (ends := _scanning.field_ends(text, delimiter[0], self.fields)) is None:
            return None
        marks = np.zeros(self.fields, np.uint8)
        marks[wanted] = 1
        starts, gathered = _scanning.columns(text, ends, self.fields, marks)
        data = pa.py_buffer(gathered)
        return [
            pa.StringArray.from_buffers(len(starts[n]) - 1, pa.py_buffer(starts[n]), data)
            for n in marks.cumsum()[wanted] - 1
        ]

    def _by_arrow(
        self, text: bytearray, delimiter: bytes, wanted: Sequence[int], has_quotes: bool
    ) -> list[Any] | None:
        # Arrow would keep the quotes of a field that has a space before them.
        if has_quotes and delimiter + b' "' in text:
            return None
        names = [str(n) for n in range(self.fields)]
        types = {names[n]: pa.string() for n in wanted}
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(text) + 1),
                pyarrow.csv.ParseOptions(delimiter=delimiter.decode(), newlines_in_values=has_quotes),
                pyarrow.csv.ConvertOptions(check_utf8=False, column_types=types, include_columns=list(types)),
            )
        except pa.ArrowInvalid:
            return None
        return [table[names[n]].combine_chunks() for n in wanted]

    def _rows(
        self, text: bytearray, delimiter: bytes, place: Callable[[int], str]
    ) -> Iterator[tuple[int, list[str]]]:
        for line, _, row in records(text, delimiter):
            if not self.is_data(row):
                continue
            if len(row) < self.width or "".join(row[self.width :]).strip():
                raise InputError(
                    f"{place(line)}: {quoted(self.separator.join(row))} has {counted(len(row), 'field')}, "
                    f"not {self.width}. Mend the line, or set `separator` if that is wrong."
                )
            yield line, row


def regular(text: bytearray, separator: str) -> tuple[bytearray, bytes]:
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


def records(text: bytearray, delimiter: bytes) -> Iterator[tuple[int, int, list[str]]]:
    """Each record with its first and last line."""
    reader = csv.reader(
        _lines(text, "utf-8"), delimiter=delimiter.decode(), skipinitialspace=delimiter != b" "
    )
    last = 0
    for row in reader:
        yield last + 1, (last := reader.line_num), row


def _lines(text: bytearray, encoding: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding, "ignore", newline="")
