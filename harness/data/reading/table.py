"""What every format becomes: named columns, a look at the first rows, and the rest piece by piece."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, pairwise
from typing import Any, TypeAlias, TypeVar

from harness.data.reading.cells.arrays import Cells, as_array, as_text, joined, tidy
from harness.data.reading.limits import MOST_COLUMNS
from harness.data.reading.turns import results_of
from harness.errors import InputError
from harness.native import Runtime

Result = TypeVar("Result")

#: Some rows: an Arrow array for each column that was asked for, and a way to say where a row is.
Piece: TypeAlias = tuple[list[Any], Callable[[int], str]]

_CELLS_PER_PIECE = 1 << 20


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
    #: Whether the pieces are plain arrays of trimmed text already.
    is_tidy: bool = False
    #: The index of a DataFrame, which names its rows if it is a matrix.
    row_names: Any = None

    def __post_init__(self) -> None:
        check_width(len(self.names), self.source)
        if not self.head or not self.head[0]:
            raise InputError(f"{self.source} has no rows of data.")

    def scan(
        self, positions: Sequence[int], convert: Callable[[list[Cells]], Result], n_ids: int = 0
    ) -> Iterator[Callable[[], Result]]:
        """A task for each piece of these columns. The first `n_ids` of them may come as dictionary arrays."""

        def run(task: Callable[[], Piece], following: object) -> Result:
            arrays, place = task()
            if not self.is_tidy:
                arrays = [tidy(array, may_stay_coded=n < n_ids) for n, array in enumerate(arrays)]
            named = zip(arrays, positions, strict=True)
            return convert([Cells(array, self.names[n], place, following is None) for array, n in named])

        tasks: Iterable[Any] = chain(self.tasks(positions), [None])
        return (partial(run, *pair) for pair in pairwise(tasks))

    def whole(self, positions: Sequence[int], runtime: Runtime) -> list[Any]:
        """These columns in full, as text or lists of text."""
        pieces = results_of(self.scan(positions, lambda piece: [cells.array for cells in piece]), runtime)
        return [joined(column) for column in zip(*pieces, strict=True)]


def table_of(columns: Sequence[Any], place: Callable[[int], str], **fields: Any) -> Table:
    """A table of columns that are in memory already. Only those that are asked for are converted."""
    n_rows = len(columns[0]) if columns else 0

    def tasks(positions: Sequence[int]) -> Iterator[Callable[[], Piece]]:
        arrays, size = [as_array(columns[n]) for n in positions], rows_per_piece(len(positions))
        for start in range(0, n_rows, size):
            yield partial(piece_at, start, [array[start : start + size] for array in arrays], place)

    head = [head_of(as_array(column[: head_length(len(columns))])) for column in columns]
    return Table(head=head, tasks=tasks, expected_rows=n_rows, **fields)


def piece_at(start: int, arrays: list[Any], place: Callable[[int], str]) -> Piece:
    return arrays, lambda row: place(start + row)


def rows_per_piece(width: int) -> int:
    return max(1000, _CELLS_PER_PIECE // width)


def head_length(width: int) -> int:
    return min(1000, max(20, 20_000 // max(width, 1)))


def head_of(array: Any) -> list[str]:
    return as_text(tidy(array)).to_pylist()


def check_width(width: int, source: str) -> None:
    if width > MOST_COLUMNS:
        raise InputError(f"{source} has {width:,} columns, and the limit is {MOST_COLUMNS:,}.")
