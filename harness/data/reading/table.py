"""What every format becomes: named columns, a look at the first rows, and the rest piece by piece."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.reading.ahead import in_order
from harness.data.reading.limits import MOST_COLUMNS
from harness.errors import InputError
from harness.native import Runtime

Result = TypeVar("Result")

#: Some rows: an Arrow array for each column that was asked for, and a way to say where a row is.
Piece: TypeAlias = tuple[list[Any], Callable[[int], str]]

_CELLS_PER_PIECE = 1 << 20
_LONGEST_QUOTE = 60


@dataclass(frozen=True)
class Cells:
    """A piece of one column. Text is trimmed, and an empty cell is null or empty text."""

    array: Any
    column: str
    #: The file and line of a row. It may be slow, so it is for errors only.
    place: Callable[[int], str]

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


@dataclass(frozen=True, kw_only=True)
class Table:
    source: str
    #: The header, or else the numbers of the columns from 1.
    names: list[str]
    headed: bool
    #: The first rows of each column, as text.
    head: list[list[str]]
    #: Given the positions of some columns, yields one task for each piece. Tasks may run at the same time.
    tasks: Callable[[Sequence[int]], Iterable[Callable[[], Piece]]]
    #: A guess, by which memory is reserved.
    expected_rows: int
    #: How it was read, as the start of a sentence.
    description: str
    #: None if the first rows hold a number such as 1,234 and nothing that says what it means.
    decimal: str | None = "."
    #: The index of a DataFrame, which names its rows if it is a matrix.
    row_names: Any = None

    def __post_init__(self) -> None:
        check_width(len(self.names), self.source)
        if not self.head or not self.head[0]:
            raise InputError(f"{self.source} has no rows of data.")

    def scan(
        self, positions: Sequence[int], convert: Callable[[list[Cells]], Result], runtime: Runtime
    ) -> Iterator[Result]:
        """`convert` of each piece of these columns, in order."""

        def run(task: Callable[[], Piece]) -> Result:
            arrays, place = task()
            return convert(
                [Cells(array, self.names[n], place) for n, array in zip(positions, arrays, strict=True)]
            )

        return in_order(run, self.tasks(positions), runtime)

    def whole(self, positions: Sequence[int], runtime: Runtime) -> list[Any]:
        """These columns in full, as text or lists of text."""
        pieces = list(self.scan(positions, lambda piece: [cells.array for cells in piece], runtime))
        return [joined(column) for column in zip(*pieces, strict=True)]


def table_of(columns: Sequence[Any], place: Callable[[int], str], **fields: Any) -> Table:
    """A table of Arrow arrays that are in memory already."""
    n_rows = len(columns[0]) if columns else 0

    def tasks(positions: Sequence[int]) -> Iterator[Callable[[], Piece]]:
        size = rows_per_piece(len(positions))
        for start in range(0, n_rows, size):
            yield task_of([columns[n][start : start + size] for n in positions], start, place)

    head = [head_of(column[: head_length(len(columns))]) for column in columns]
    return Table(head=head, tasks=tasks, expected_rows=n_rows, **fields)


def task_of(arrays: Sequence[Any], start: int, place: Callable[[int], str]) -> Callable[[], Piece]:
    return lambda: ([tidy(array) for array in arrays], lambda row: place(start + row))


def rows_per_piece(width: int) -> int:
    return max(1000, _CELLS_PER_PIECE // width)


def head_length(width: int) -> int:
    return min(1000, max(20, 50_000 // max(width, 1)))


def head_of(array: Any) -> list[str]:
    return as_text(tidy(array)).to_pylist()


def check_width(width: int, source: str) -> None:
    if width > MOST_COLUMNS:
        raise InputError(f"{source} has {width:,} columns, and the limit is {MOST_COLUMNS:,}.")


def tidy(array: Any) -> Any:
    """One plain array, with any text as `pa.string()` and trimmed."""
    if isinstance(array, pa.ChunkedArray):
        array = array.combine_chunks()
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if array.type in (pa.string(), pa.large_string(), pa.string_view()):
        return pc.utf8_trim_whitespace(array.cast(pa.string()))
    return array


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
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError, TypeError, ValueError):
        return pa.array([text_of(value) for value in values], pa.string())


def text_of(value: object) -> str:
    import pandas as pd

    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    return "" if pd.isna(value) is True else str(value).encode(errors="replace").decode()  # type: ignore[call-overload]


def buffers_of(text: Any) -> tuple[NDArray[np.uint8], NDArray[np.int32]]:
    """The bytes of a `pa.string()` array, and where each text starts and the last one ends."""
    _, starts, data = text.buffers()
    if not len(text):
        return np.empty(0, np.uint8), np.zeros(1, np.int32)
    return np.frombuffer(data or b"", np.uint8), np.frombuffer(starts, np.int32)[text.offset :][
        : len(text) + 1
    ]


def matches(array: Any, pattern: str) -> NDArray[np.bool_]:
    """Which texts this regular expression matches in full."""
    return pc.match_substring_regex(array, f"^(?:{pattern})$").to_numpy(zero_copy_only=False)


def quoted(value: object) -> str:
    """Users' text for a message: short, and with no control characters that a terminal would obey."""
    text = "" if value is None else str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def listed(values: Sequence[object], most: int = 8) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
