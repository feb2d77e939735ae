"""What every format becomes: named columns, a look at the first rows, and the rest piece by piece."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar

from harness.data.reading.ahead import in_order
from harness.data.reading.cells.arrays import Cells, as_text, joined, tidy
from harness.data.reading.limits import MOST_COLUMNS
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
