"""Ids, which are opaque text, and the numbers that stand for them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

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

    def number(self, text: Any, numbers: NDArray[np.int32]) -> None:
        self._table.number(*buffers_of(text), numbers)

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
    """The ids as text, and which rows have none."""
    if pa.types.is_nested(cells.array.type):
        cells.refuse(
            cells.array.is_valid(), "is not one id. Each row, or each JSON object, must hold one rating."
        )
    if pa.types.is_floating(cells.array.type):
        values = cells.array.to_numpy(zero_copy_only=False)
        exact_below = 2.0 ** (np.finfo(values.dtype).nmant + 1)
        cells.refuse(np.abs(values) >= exact_below, "is too long for a float. Store ids as text or integers.")
    cells = replace(cells, array=as_text(cells.array))
    lengths = np.diff(buffers_of(cells.array)[1])
    cells.refuse(lengths > LONGEST_ID, f"is longer than {LONGEST_ID:,} bytes, the limit for an id.")
    return cells, lengths == 0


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
