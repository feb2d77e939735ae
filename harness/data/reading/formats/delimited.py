"""Delimited text in its ordinary spellings."""

import re
from functools import partial
from pathlib import Path

from harness.data.reading.cells.numbers import decimal_mark, looks_numeric
from harness.data.reading.formats.blocks import TextFile
from harness.data.reading.formats.header import columns_of, find_header, known_header, usual_width
from harness.data.reading.formats.row_parser import RowParser, records, regular
from harness.data.reading.options import SPACES, TableOptions
from harness.data.reading.table import Table, check_width, head_length
from harness.data.reading.wording import quoted
from harness.errors import InputError

# In order of preference.
_SEPARATORS = {"::": "'::'", "\t": "tabs", ";": "semicolons", ",": "commas", "|": "'|'", SPACES: "spaces"}
_SAMPLE_ROWS = 100
_SAMPLE_CELLS = 1 << 16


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
    file = TextFile(path, options.encoding, separator.encode(), width)
    parser = RowParser(separator, width, max(width, usual_width(body or rows)), lines[header.start])
    head = columns_of([row for row in body if parser.is_data(row)], width)
    between = _SEPARATORS.get(separator, quoted(separator))
    return Table(
        source=str(path),
        names=header.names,
        headed=header.headed,
        head=head,
        tasks=lambda positions: (partial(parser.parse, block, positions) for block in file.blocks()),
        expected_rows=file.expected_rows(first),
        description=f"text separated by {between}, {header.description()}",
        is_tidy=True,
        decimal=options.decimal or decimal_mark(head, separator),
    )


def _first_rows(text: bytearray, separator: str, count: int) -> tuple[list[int], list[list[str]]]:
    """At least `count` rows that are not blank, if there are so many, and the lines passed before each."""
    lines, rows, cells = [0], [], 0
    for _, last, record in records(*regular(text, separator)):
        if any(row := [cell.strip() for cell in record]):
            lines.append(last)
            rows.append(row)
            cells += len(row)
        if len(rows) >= count and (len(rows) >= _SAMPLE_ROWS or cells > _SAMPLE_CELLS):
            break
    return lines, rows


def _find_separator(text: bytearray, options: TableOptions) -> str:
    # Excel's own way to say it.
    if declared := re.match(rb'"?sep=([ -~\t])"?[\r\n]', text):
        return declared[1].decode()
    sample = text[: 4 * _SAMPLE_CELLS]

    def merit(separator: str) -> tuple[float, ...]:
        rows = _first_rows(sample, separator, 0)[1] or [[""]]
        width = usual_width(rows)
        regular = [row for row in rows if len(row) == width]
        numbers = sum(looks_numeric(cell) for row in regular for cell in row) / len(regular)
        # Spaces also stand inside titles and dates, and one comma on a line may be a decimal mark.
        handicap = 1.5 if separator == SPACES else 0
        is_named = known_header(rows, options) is not None
        is_regular = width > 1 and len(regular) >= 0.6 * len(rows)
        is_clear = separator == "\t" or (separator != SPACES and width > 2)
        return is_regular and is_named, is_regular, width > 1, is_clear, numbers - handicap

    return max((each for each in _SEPARATORS if each.encode() in sample or each == ","), key=merit)
