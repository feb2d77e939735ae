"""Splits a block of delimited text into columns."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from harness.data.reading.cells.arrays import has_byte, tidy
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
    """A kernel cuts up a block of strict CSV. Arrow parses one with stray quotes or blank lines.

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

        wanted = [*positions, *range(self.width, self.fields)]
        columns = self._by_kernel(block, text, delimiter, wanted)
        is_trimmed = columns is not None and block.is_ascii
        columns = columns or self._by_arrow(text, delimiter, wanted)
        if not columns or any(pc.max(pc.binary_length(spare)).as_py() for spare in columns[len(positions) :]):
            parsed = [row for _, row in rows()]
            columns = [pa.array([row[n] for row in parsed], pa.string()) for n in positions]
        columns = columns[: len(positions)]
        if not is_trimmed:
            columns = list(map(tidy, columns))
        return columns, lambda row: block.place(top + next(islice(rows(), row, None))[0])

    def is_data(self, row: Sequence[str]) -> bool:
        """False for a comment, and for a line of blanks or of dashes."""
        if len(row) == self.fields:
            return True
        return bool("".join(row).strip().strip("-=`")) and not row[0].startswith("#")

    def _by_kernel(
        self, block: Block, text: bytearray, delimiter: bytes, wanted: list[int]
    ) -> list[Any] | None:
        ends = _scanning.field_ends(
            text, delimiter[0], self.fields, block.may_have_quotes, block.may_have_returns
        )
        # With a single field, a blank line would pass for a row.
        if ends is None or self.fields == 1:
            return None
        columns = columns_at(text, ends, self.fields, wanted)
        if not block.may_have_quotes:
            return columns
        return [pc.replace_substring(each, '""', '"') if has_byte(each, '"') else each for each in columns]

    def _by_arrow(self, text: bytearray, delimiter: bytes, wanted: Sequence[int]) -> list[Any] | None:
        has_quotes = b'"' in text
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


def columns_at(text: bytearray, ends: NDArray[np.int32], fields: int, wanted: list[int]) -> list[Any]:
    """Some columns as Arrow arrays, given where each field ends."""
    marks = np.zeros(fields, np.uint8)
    marks[wanted] = 1
    starts, gathered = _scanning.columns(text, ends, fields, marks)
    data = pa.py_buffer(gathered)
    return [
        pa.StringArray.from_buffers(len(starts[n]) - 1, pa.py_buffer(starts[n]), data)
        for n in marks.cumsum()[wanted] - 1
    ]


def regular(text: bytearray, separator: str) -> tuple[bytearray, bytes]:
    """The same lines with a separator of one byte, and that byte."""
    given = separator.encode()
    if separator != SPACES and len(given) == 1:
        return text, given
    delimiter = b" " if separator == SPACES else _STAND_IN
    shortened = _shortened(text, given)
    if b'"' in text and shortened != text:
        # Slowly, then, so that quoted fields stay as they are.
        ends = b"\t" * (separator == SPACES) + re.escape(given[-1:])
        parts = re.split(rb'((?<![^ \r\n%b])(?:"[^"]*")+)' % ends, text)
        parts[::2] = [_shortened(part, given) for part in parts[::2]]
        shortened = bytearray().join(parts)
    return shortened.strip(b" "), delimiter


def _shortened(text: Any, separator: bytes) -> Any:
    if separator != SPACES.encode():
        return text.replace(separator, _STAND_IN)
    text = text.replace(b"\t", b" ")
    while b"  " in text:
        text = text.replace(b"  ", b" ")
    for end in (b"\n", b"\r"):
        text = text.replace(b" " + end, end).replace(end + b" ", end)
    return text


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
