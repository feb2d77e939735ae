"""Finds the header among the first rows of a text file or a sheet, below any title."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from typing import NamedTuple

from harness.data.reading.cells.numbers import NO_VALUE, filled, looks_numeric, sample_numbers
from harness.data.reading.names import named, names_both_ids, plain
from harness.data.reading.options import ROLES, TableOptions

Row = Sequence[str]

_MOST_TITLE_ROWS = 50


class Header(NamedTuple):
    names: list[str]
    headed: bool
    #: How many rows come before the header, and before the data.
    titles: int
    start: int

    def description(self) -> str:
        title = f", below {self.titles} other row{'s' * (self.titles > 1)}" if self.titles else ""
        return f"with {'a' if self.headed else 'no'} header{title}"


def find_header(rows: Sequence[Row], options: TableOptions) -> Header:
    """`rows` are trimmed, and none is blank."""
    at = known_header(rows, options) if options.header is not False else None
    headed = at is not None or options.header
    if at is None:
        width = usual_width(rows)
        at = next((n for n, row in enumerate(rows[:_MOST_TITLE_ROWS]) if not _is_title(row, width)), 0)
        # Below its comments, a Matrix Market file gives its size on a line that looks like a rating.
        at += rows[0][0].startswith("%%MatrixMarket") and at + 1 < len(rows)
    if headed is None:
        headed = _is_header(rows[at], rows[at + 1 :])
    if not headed:
        width = max(usual_width(rows[at:]), _used(rows[at]))
        # A separator at the end of every line makes no column, unless the lines have other holes too.
        if all(all(row[: width - 1]) for row in rows[at:]):
            width = min(width, max(map(_used, rows[at:])))
        return Header([str(n + 1) for n in range(width)], False, at, at)
    names, body = [name.lstrip("# ") if n == 0 else name for n, name in enumerate(rows[at])], rows[at + 1 :]
    if body and _has_row_names(names, body):
        names.insert(0, "")
    return Header(names[: max([_used(names), *(_used(row[: len(names)]) for row in body)])], True, at, at + 1)


def known_header(rows: Sequence[Row], options: TableOptions) -> int | None:
    """The position of a row with the names of a user and an item column, or those that the settings use."""
    expected = _expected_names(options)
    for position, row in enumerate(rows[:_MOST_TITLE_ROWS]):
        words = [cell for cell in row if not looks_numeric(cell)]
        if names_both_ids(words) or (expected and expected <= set(map(plain, row))):
            return position
    return None


def usual_width(rows: Sequence[Row]) -> int:
    counts = Counter(len(row) for row in rows)
    return max(counts, key=lambda width: (width > 1, counts[width], width))


def columns_of(rows: Sequence[Row], width: int) -> list[list[str]]:
    return [[row[n] if n < len(row) else "" for row in rows] for n in range(width)]


def _expected_names(options: TableOptions) -> set[str]:
    columns = getattr(options, "columns", None)
    names: Collection[str | None] = columns.values() if isinstance(columns, dict) else ()
    return {plain(name) for name in names if name and not name.isdecimal()}


def _used(row: Row) -> int:
    return next((len(row) - n for n, cell in enumerate(reversed(row)) if cell), 0)


def _is_title(row: Row, width: int) -> bool:
    if row[0].startswith(("#", "%")):
        return True
    # A short row that starts with a number is a damaged row of data, to be reported.
    is_short = _used(row) == 1 or len(row) < width - (width > 3)
    return width > 1 and is_short and not looks_numeric(row[0])


def _has_row_names(names: Row, body: Sequence[Row]) -> bool:
    """R writes no name for its column of row names."""
    is_one_longer = all(len(row) == len(names) + 1 for row in body) and any(row[-1] for row in body)
    return is_one_longer and len({row[0] for row in body}) == len(body) > 1


def _is_header(row: Row, body: Sequence[Row]) -> bool:
    columns = columns_of(body, len(row))
    is_distinct = len(set(row)) == len(row)
    if not any(map(looks_numeric, row)):
        has_role = any(named(role, row) for role in ROLES) or plain(row[0]) == "id"
        is_new = not any(cell in column for cell, column in zip(row, columns, strict=True) if cell)
        return is_new and (has_role or any(map(_is_word_over_numbers, row, columns)))
    # Numbers can head only a matrix: its ids differ from each other, and its corner is empty or a word.
    corner, first_column = row[0], columns[0]
    if len(row) < 3 or not is_distinct or not all(row[1:]):
        return False
    if not corner:
        return all(first_column)
    counts_columns = len(row) > 3 and list(row) == [str(n) for n in range(len(row))]
    is_named = bool(named("user", [corner]) or named("item", [corner])) and corner not in first_column
    is_word = len(row) > 4 and _is_word_over_numbers(corner, first_column)
    return counts_columns or is_named or is_word or _tops_holes(row[1:], columns[1:])


def _tops_holes(ids: Row, columns: Sequence[Row]) -> bool:
    """Whether these are whole numbers over columns with holes, and rise or are too large to be among them."""
    if not all(map(str.isdecimal, ids)) or sum("" in column for column in columns) < 2:
        return False
    numbers = [float(cell) for cell in ids]
    highest = max((value for column in columns for value in sample_numbers(column) or ()), default=0)
    return min(numbers) > highest or (len(numbers) > 3 and numbers == sorted(numbers))


def _is_word_over_numbers(cell: str, column: Sequence[str]) -> bool:
    is_word = re.search(r"[^\W\d_]", cell) and cell.lower().lstrip("+-") not in (*NO_VALUE, "inf", "infinity")
    return bool(is_word and filled(column) and sample_numbers(column))
