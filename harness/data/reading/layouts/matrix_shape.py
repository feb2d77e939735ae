"""Whether a table is a matrix with holes, and which of its columns hold names, counts and ratings."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

import numpy as np

from harness.data.reading.cells.numbers import filled, looks_numeric, sample_numbers
from harness.data.reading.feedback import HIGHEST_USUAL_RATING
from harness.data.reading.names import hinted, is_row_number, is_summary, named, names_both_ids
from harness.data.reading.options import ROLES
from harness.data.reading.table import Table

_WIDEST_ROWS_LAYOUT = 5
_FEWEST_HOLES = 0.15


class Shape(NamedTuple):
    """Positions of columns."""

    names: int | None
    #: Jester's files start each row with its number of ratings.
    counts: int | None
    ratings: list[int]
    unused: list[int]
    #: What stands for a hole, if the counts show it.
    marks: tuple[str, ...]


def _with_holes(table: Table, missing: Collection[str] | None) -> Table:
    """The same table, with the likely holes among its first rows emptied so that its shape shows."""
    marks = {*(missing or ()), "-", "—", "–", "?", "."}
    first, *others = table.head
    # The first column may hold ids, and one of them may be 99.
    head = [first if len(set(first)) == len(first) else _emptied(first, marks)]
    return replace(table, head=head + [_emptied(column, marks) for column in others])


def shape_of(table: Table, missing: Collection[str] | None) -> Shape:
    table = _with_holes(table, missing)
    texts = [n for n, column in enumerate(table.head) if sample_numbers(column) is None]
    numeric = [n for n in range(len(table.names)) if n not in texts and not is_summary(table.names[n])]
    names = next((n for n in texts if len(set(table.head[n])) > len(table.head[n]) / 2), None)
    if (marks := _counted_holes(table, numeric)) is None and _starts_with_names(table):
        names, numeric = 0, [n for n in numeric if n]
        marks = _counted_holes(table, numeric)
    counts = None if marks is None else numeric.pop(0)
    unused = sorted(set(range(len(table.names))) - {names, counts, *numeric})
    return Shape(names, counts, numeric, unused, marks or ())


def looks_like_matrix(table: Table, missing: Collection[str] | None) -> bool:
    if names_both_ids(table.names):
        return False
    shape, table = shape_of(table, missing), _with_holes(table, missing)
    columns, top = [table.head[n] for n in shape.ratings], [table.names[n] for n in shape.ratings]
    if len(columns) < 2 or len(shape.unused) > len(columns) / 2:
        return False
    is_small = all(max(map(abs, sample_numbers(column) or [0])) <= HIGHEST_USUAL_RATING for column in columns)
    holes = [1 - len(filled(column)) / len(column) for column in columns]
    has_holes = bool(np.mean(holes) >= _FEWEST_HOLES and np.count_nonzero(holes) > 1)
    if len(table.names) > _WIDEST_ROWS_LAYOUT:
        return has_holes or (is_small and not named("rating", top) and not shape.unused)
    # A narrow table is far more often a list of ratings, so it must show more.
    if not is_small or any(search(role, top) for role in ROLES for search in (named, hinted)):
        return False
    if shape.names is None:
        return has_holes or (
            table.row_names is not None and (any(holes[:2]) or table.row_names.dtype.kind == "O")
        )
    side = table.head[shape.names]
    is_wide_or_open = len(columns) > 2 or any(holes) or not table.names[0]
    return len(set(side)) == len(side) and (has_holes or (table.headed and is_wide_or_open))


def _emptied(cells: list[str], marks: set[str]) -> list[str]:
    return cells if marks.isdisjoint(cells) else ["" if cell in marks else cell for cell in cells]


def _starts_with_names(table: Table) -> bool:
    corner, numbers = table.names[0], sample_numbers(table.head[0])
    if numbers is None:
        return len(set(table.head[0])) > len(table.head[0]) / 2
    if table.headed:
        is_odd_one_out = all(map(looks_numeric, table.names[1:])) and not looks_numeric(corner)
        if is_odd_one_out or is_row_number(corner) or named("user", [corner]) or named("item", [corner]):
            return True
    return len(set(numbers)) == len(table.head[0]) > 10 and all(number.is_integer() for number in numbers)


def _counted_holes(table: Table, positions: list[int]) -> tuple[str, ...] | None:
    """If the first of these columns counts the ratings in the others: what stands for a hole, if anything."""
    if len(positions) <= _WIDEST_ROWS_LAYOUT or len(set(counts := table.head[positions[0]])) < 2:
        return None
    if not set(counts) <= set(map(str, range(len(positions)))):
        return None
    rows = [filled(row) for row in zip(*(table.head[n] for n in positions[1:]), strict=True)]
    if [str(len(row)) for row in rows] == counts:
        return ()
    marks = tuple(cell for cell, _ in Counter(chain(*rows)).most_common(1))
    return marks if marks and [str(len(row) - row.count(marks[0])) for row in rows] == counts else None
