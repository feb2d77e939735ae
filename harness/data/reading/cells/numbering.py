"""Ids, which are opaque text, and the numbers that stand for them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.columns import check_range
from harness.data.ids import Ids
from harness.data.reading.cells._numbering import TextNumbers
from harness.data.reading.cells.arrays import Cells, as_array, as_text, buffers_of, matches, tidy
from harness.data.reading.limits import LONGEST_ID
from harness.data.reading.wording import quoted
from harness.errors import InputError

# A longer list of ids was not typed by hand.
_MOST_TYPED_IDS = 100_000


class Numbering:
    """Numbers ids in the order in which they first appear."""

    def __init__(self) -> None:
        self._table = TextNumbers()
        self._dictionary = pa.array([], pa.string())
        self._known = np.empty(0, np.int32)

    def number(self, ids: Any, numbers: NDArray[np.int32]) -> None:
        """Fills `numbers` for an array from `id_cells`, less the rows that have no id."""
        if pa.types.is_integer(ids.type):
            self._table.number_integers(ids.to_numpy(), numbers)
        elif pa.types.is_dictionary(ids.type):
            if not ids.dictionary.equals(self._dictionary):
                self._dictionary, self._known = ids.dictionary, np.full(len(ids.dictionary), -1, np.int32)
            codes = ids.indices.to_numpy().astype(np.int32, copy=False)
            check_range("codes", codes, len(self._known))
            self._table.number_coded(*buffers_of(ids.dictionary), codes, self._known, numbers)
        else:
            self._table.number(*buffers_of(ids), numbers)

    def finish(self, numbers: NDArray[np.int32], what: str) -> tuple[Ids, NDArray[np.int32]]:
        """The ids as they were first typed, and `numbers` with the spellings of one id merged."""
        ids = Ids(*self._table.texts())
        typed = ids.to_arrow()
        if ord("+") in ids.text and (rounded := matches(typed, r"\d[.,]\d+E\+\d\d")).any():
            raise InputError(
                f"{what} {quoted(ids[int(rounded.argmax())])} is a long id that a spreadsheet has rounded. "
                "Export the column again as text."
            )
        if (plain := _plain_spelling(ids)) is None:
            return ids, numbers
        codes = pc.dictionary_encode(plain).indices.to_numpy()
        return Ids.from_arrow(typed.take(np.unique(codes, return_index=True)[1])), codes[numbers]


def id_cells(cells: Cells) -> tuple[Cells, NDArray[np.bool_]]:
    """The ids as 64-bit integers, as a dictionary of text or as text, and which rows have none."""
    ids = cells.array
    if pa.types.is_dictionary(ids.type):
        if ids.dictionary.type == pa.string() and _are_all_ids(_lengths(as_text(ids.dictionary))):
            return cells, _nulls(ids)
        ids = ids.dictionary_decode()
    if pa.types.is_nested(ids.type):
        cells.refuse(ids.is_valid(), "is not one id. Each row, or each JSON object, must hold one rating.")
    if pa.types.is_floating(ids.type):
        values = ids.to_numpy(zero_copy_only=False)
        exact_below = 2.0 ** (np.finfo(values.dtype).nmant + 1)
        cells.refuse(np.abs(values) >= exact_below, "is too long for a float. Store ids as text or integers.")
        if not (np.trunc(np.abs(values)) < np.abs(values)).any():
            ids = pa.array(np.nan_to_num(values).astype(np.int64), mask=np.isnan(values))
    if pa.types.is_integer(ids.type) and ids.type != pa.uint64():
        return replace(cells, array=ids.cast(pa.int64())), _nulls(ids)
    cells = replace(cells, array=as_text(ids))
    lengths = _lengths(cells.array)
    cells.refuse(lengths > LONGEST_ID, f"is longer than {LONGEST_ID:,} bytes, the limit for an id.")
    return cells, lengths == 0


def _lengths(text: Any) -> NDArray[np.int32]:
    return np.diff(buffers_of(text)[1])


def _are_all_ids(lengths: NDArray[np.int32]) -> bool:
    return bool(((lengths > 0) & (lengths <= LONGEST_ID)).all())


def _nulls(array: Any) -> NDArray[np.bool_]:
    return np.asarray(array.is_null()) if array.null_count else np.zeros(len(array), np.bool_)


def lookalikes(ids: Ids, noun: str) -> list[str]:
    """A note if some ids may be one name typed in two ways."""
    if len(ids) > _MOST_TYPED_IDS or ids.text.max(initial=0) <= ord("9"):
        return []
    loose = pc.utf8_rtrim(pc.utf8_lower(pc.utf8_normalize(ids.to_arrow(), "NFKD")), ".")
    codes = pc.dictionary_encode(loose).indices.to_numpy()
    if not len(alike := np.flatnonzero(codes != np.arange(len(codes)))):
        return []
    first, second = ids[codes[alike[0]]], ids[alike[0]]
    return [f"Ids are taken as typed, so the {noun}s {quoted(first)} and {quoted(second)} are two."]


def row_numbers(count: int) -> Ids:
    return Ids.from_arrow(pa.array(np.arange(count)))


def id_numbers(ids: Ids, values: Any) -> NDArray[np.int32]:
    """The number of each of these ids, or -1 for one that is unknown. 1, 1.0 and "1" are the same id."""
    wanted = as_text(tidy(as_array(values))).cast(pa.large_string())
    numbers = pc.index_in(wanted, ids.to_arrow())
    if numbers.null_count:
        numbers = pc.coalesce(numbers, pc.index_in(_respelt(wanted), _respelt(ids.to_arrow())))
    return numbers.fill_null(-1).to_numpy()


def _plain_spelling(ids: Ids) -> Any:
    """The form in which ids are compared, or None where that is just as they were typed."""
    if ids.text.max(initial=0) > 127:
        return _decomposed(ids.to_arrow())
    # pandas writes a column of whole numbers in this way if it has a gap.
    if ord(".") in ids.text and matches(ids.to_arrow(), r"-?\d+(\.0)?").all():
        return _respelt(ids.to_arrow())
    return None


def _respelt(text: Any) -> Any:
    return pc.replace_substring_regex(_decomposed(text), r"^(-?\d+)\.0$", r"\1")


def _decomposed(text: Any) -> Any:
    """An é is the same whether it is stored as one character or as two."""
    return pc.utf8_normalize(text, "NFD")
