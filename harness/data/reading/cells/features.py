"""Columns of categories, lists and numbers as Features."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.features import Features
from harness.data.ids import Ids
from harness.data.reading.cells.arrays import Cells, as_array, as_text, is_list, matches, tidy
from harness.data.reading.cells.numbering import id_numbers
from harness.data.reading.cells.numbers import spelt_numbers, to_numbers
from harness.data.reading.names import is_code, is_row_number, plain
from harness.data.reading.options import TableOptions
from harness.data.reading.wording import quoted
from harness.errors import InputError, suggest
from harness.native import Runtime, group_by

# Below this many rows, a category may well differ on each.
_FEWEST_ROWS_TO_JUDGE = 20


class Entries(NamedTuple):
    """The cells of one column that are not empty. `codes` are positions in `names`."""

    rows: NDArray[np.int32]
    codes: NDArray[np.int32]
    values: NDArray[np.float32]
    names: Any


def to_features(
    columns: Mapping[str, Any], source: str, options: TableOptions, decimal: str | None = "."
) -> Features:
    """Each column, an Arrow array, becomes a group."""
    entries = []
    for name, array in columns.items():
        cells = Cells(array, name, lambda row: f"{source}, row {row + 1} of the data")
        is_number = plain(name) not in map(plain, options.categories) and _holds_amounts(cells, options)
        entries.append(_numbers(cells, decimal, options) if is_number else _categories(cells, options))
    sizes = [len(each.names) for each in entries]
    firsts = np.cumsum([0, *sizes], dtype=np.int32)[:-1]
    return _gathered(
        [each._replace(codes=each.codes + first) for each, first in zip(entries, firsts, strict=True)],
        len(next(iter(columns.values()))),
        names=Ids.from_arrow(pa.concat_arrays([each.names for each in entries])),
        groups=np.repeat(np.arange(len(sizes)), sizes),
        group_names=tuple(columns),
    )


def context_of(table: Any, like: Features, options: TableOptions | None = None) -> Features:
    """A DataFrame or a dict of columns in the numbering of `like`. Values that it lacks are dropped."""
    options = options or TableOptions()
    columns = {str(name): tidy(as_array(column)) for name, column in table.items()}
    lengths = {len(array) for array in columns.values()}
    if len(lengths) != 1:
        raise InputError("The context needs at least one column, and all columns must be of one length.")
    groups = {plain(name): name for name in like.group_names} | {name: name for name in like.group_names}
    entries = []
    for name, array in columns.items():
        group = groups.get(name) or groups.get(plain(name))
        cells = Cells(array, group or name, lambda row: f"context, position {row}")
        if id_numbers(like.names, cells.column)[0] >= 0:
            found = _numbers(cells, ".", options)
        elif group:
            found = _categories(cells, options)
        else:
            raise InputError(
                f"The training rows had no context {quoted(name)}. {suggest(name, like.group_names)}"
            )
        codes = id_numbers(like.names, found.names)[found.codes]
        entries.append(Entries(found.rows[codes >= 0], codes[codes >= 0], found.values[codes >= 0], None))
    return _gathered(
        entries, lengths.pop(), names=like.names, groups=like.groups, group_names=like.group_names
    )


def identifies_rows(name: str, array: Any, options: TableOptions) -> bool:
    """Whether a column is a title, a link or a row number, from which nothing general can be learned."""
    if is_list(array) or len(array) < _FEWEST_ROWS_TO_JUDGE:
        return is_row_number(name) or plain(name) in ("title", "name")
    cells = Cells(array, name, str)
    if not is_row_number(name) and _numeric_share(cells, options) > 0.5 and not is_code(name):
        return False
    return len(_categories(cells, options).names) > len(array) / 2


def described(features: Features) -> str:
    """Such as "'genre' (19 values), 'age' (a number)"."""
    sizes = np.bincount(features.groups, minlength=len(features.group_names))
    is_number = id_numbers(features.names, features.group_names) >= 0
    parts = [
        f"{quoted(name)} ({'a number' if number else f'{size:,} values'})"
        for name, size, number in zip(features.group_names[:12], sizes, is_number, strict=False)
    ]
    more = len(sizes) - len(parts)
    return ", ".join(parts) + (f" and {more:,} more" if more else "")


def _numeric_share(cells: Cells, options: TableOptions) -> float:
    """Of the distinct values. 0 where they are codes with leading zeros."""
    if pa.types.is_integer(cells.array.type) or pa.types.is_floating(cells.array.type):
        return 1.0
    distinct, _ = cells.distinct()
    values, wrong = spelt_numbers(distinct, ".", options.missing)
    n_numbers = np.count_nonzero(~np.isnan(values))
    return 0.0 if matches(distinct.array, r"0\d+").any() else n_numbers / max(n_numbers + wrong.sum(), 1)


def _holds_amounts(cells: Cells, options: TableOptions) -> bool:
    # A few words among many numbers are reported, as they would otherwise make a category of every amount.
    return not is_list(cells.array) and not is_code(cells.column) and _numeric_share(cells, options) >= 0.9


def _numbers(cells: Cells, decimal: str | None, options: TableOptions) -> Entries:
    values = to_numbers(cells, decimal, options.missing)
    rows = np.flatnonzero(~np.isnan(values) & (values != 0)).astype(np.int32)
    return Entries(rows, np.zeros(len(rows), np.int32), values[rows], pa.array([cells.column]))


def _categories(cells: Cells, options: TableOptions) -> Entries:
    lists = cells.array
    if not is_list(lists):
        # RecBole's lists have spaces between their values.
        separator = " " if re.search(r":\w+_seq$", cells.column) else options.list_separator
        lists = pc.split_pattern(as_text(lists), separator)
    texts = tidy(as_text(lists.flatten()))
    kept = ~pc.is_in(texts, pa.array(["", *(options.missing or ())])).to_numpy(zero_copy_only=False)
    encoded = pc.dictionary_encode(texts.filter(kept))
    rows = pc.list_parent_indices(lists).to_numpy().astype(np.int32)[kept]
    codes = encoded.indices.to_numpy()
    if (rows[1:] == rows[:-1]).any():
        # A list may name a value twice.
        rows, codes = (
            part.astype(np.int32) for part in np.divmod(np.unique(rows * np.int64(2**31) + codes), 2**31)
        )
    names = pc.binary_join_element_wise(f"{cells.column}=", encoded.dictionary, "")
    return Entries(rows, codes, np.ones(len(rows), np.float32), names)


def _gathered(entries: Sequence[Entries], n_rows: int, **naming: Any) -> Features:
    rows, codes, values, _ = zip(*entries, strict=True)
    starts, (columns, amounts) = group_by(
        np.concatenate(rows), n_rows, (np.concatenate(codes), np.concatenate(values)), Runtime()
    )
    return Features(starts=starts, columns=columns, values=amounts, **naming)
