"""Columns as Arrow arrays, whatever they came from."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.reading.wording import quoted
from harness.errors import InputError

_FLOATS = (np.float32, np.float64)


@dataclass(frozen=True)
class Cells:
    """A piece of one column. Text is trimmed, and an empty cell is null or empty text."""

    array: Any
    column: str
    #: The file and line of a row. It may be slow, so it is for errors only.
    place: Callable[[int], str]
    ends_table: bool = False

    def error(self, row: int, cause: str) -> InputError:
        value = quoted(self.array[row].as_py())
        return InputError(f"{self.place(row)}: {value} in column {quoted(self.column)} {cause}")

    def refuse(self, wrong: Any, cause: str) -> None:
        """Raises an error for the first row that this mask marks, if there is one."""
        if (wrong := np.asarray(wrong)).any():
            raise self.error(int(wrong.argmax()), cause)

    def filter(self, kept: NDArray[np.bool_]) -> Self:
        return replace(
            self, array=self.array.filter(kept), place=lambda row: self.place(int(np.flatnonzero(kept)[row]))
        )

    def distinct(self) -> tuple[Self, NDArray[np.int32]]:
        """Each text once, and each row's position among them."""
        encoded = pc.dictionary_encode(as_text(self.array))
        codes = encoded.indices.to_numpy()
        first_row = replace(
            self, array=encoded.dictionary, place=lambda n: self.place(int((codes == n).argmax()))
        )
        return first_row, codes


def tidy(array: Any, may_stay_coded: bool = False) -> Any:
    """One array, with any text as `pa.string()` and trimmed. A dictionary is decoded unless it may stay."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        if may_stay_coded and len(array.dictionary) <= len(array):
            return pa.DictionaryArray.from_arrays(array.indices, tidy(array.dictionary), safe=False)
        array = array.dictionary_decode()
    if array.type not in (pa.string(), pa.large_string(), pa.string_view()):
        return array
    if array.offset:
        # A slice counts its bytes from the start of the whole column, which may be too far for 32 bits.
        array = pa.concat_arrays([array])
    array = array.cast(pa.string())
    # Seen as signed, every byte of every blank is at most a space.
    has_blanks = _bytes_of(array).view(np.int8).min(initial=127) <= ord(" ")
    return pc.utf8_trim_whitespace(array) if has_blanks else array


def joined(arrays: Sequence[Any]) -> Any:
    """Pieces of a column as one array. Pieces that differ in type meet as text, or as lists if some are."""
    if len({array.type for array in arrays}) > 1:
        arrays = [array if is_list(array) else as_text(array) for array in arrays]
        if any(map(is_list, arrays)):
            arrays = [array if is_list(array) else pc.split_pattern(array, "\0") for array in arrays]
            arrays = [array.cast(pa.list_(pa.string())) for array in arrays]
    return pa.concat_arrays(arrays)


def is_list(array: Any) -> bool:
    return pa.types.is_list(array.type) or pa.types.is_large_list(array.type)


def as_text(array: Any) -> Any:
    """Text without nulls. The number 1.0 becomes "1", as it is only by chance that a column holds floats."""
    if pa.types.is_floating(array.type):
        values = array.to_numpy(zero_copy_only=False).astype(np.float64)
        whole = (values == np.trunc(values)) & (np.abs(values) < 2**63)
        digits = pa.array(np.where(whole, values, 0).astype(np.int64)).cast(pa.string())
        array = digits if whole.all() else pc.if_else(whole, digits, array.cast(pa.string()))
        array = pc.if_else(np.isnan(values), "", array)
    try:
        text = array.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        text = pa.array([None if value is None else str(value) for value in array.to_pylist()], pa.string())
    return text.fill_null("") if text.null_count else text


def as_array(values: Any) -> Any:
    """One Python value, or a sequence or Series of any mixture of them, as an Arrow array."""
    if isinstance(values, pa.Array | pa.ChunkedArray):
        return values
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        values = [values]
    elif not hasattr(values, "dtype"):
        values = list(values)
    try:
        # A NaN needs no marking as null, which would cost a pass over the column.
        return pa.array(values, from_pandas=getattr(values, "dtype", None) not in _FLOATS)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.array([text_of(value) for value in values], pa.string())


def text_of(value: object) -> str:
    import pandas as pd

    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return "" if pd.isna(value) is True else str(value).encode(errors="replace").decode()


def buffers_of(text: Any) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of a `pa.string()` array, and where each text starts and the last one ends."""
    _, starts, data = text.buffers()
    if not len(text):
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    return np.frombuffer(data or b"", np.uint8), np.frombuffer(starts, np.int32)[text.offset :][
        : len(text) + 1
    ]


def has_byte(text: Any, character: str) -> bool:
    return ord(character) in _bytes_of(text).tobytes()


def _bytes_of(text: Any) -> NDArray[np.uint8]:
    data, starts = buffers_of(text)
    return data[starts[0] : starts[-1]]


def matches(array: Any, pattern: str) -> NDArray[np.bool_]:
    """Which texts this regular expression matches in full."""
    return pc.match_substring_regex(array, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)
