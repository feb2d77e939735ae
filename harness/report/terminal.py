"""The leaderboard as a terminal or a log shows it."""

from dataclasses import replace

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from harness.report import tables, verdict
from harness.report.formats import printable
from harness.report.leaderboard import Board, boards_of
from harness.report.tables import Cell, Column
from harness.results.records import Results

_GAP = 2


def print_leaderboard(results: Results, console: Console) -> None:
    """For each data set and split: the table, the answer, and the trials that failed."""
    # In a log, a sentence stays on one line, where a search finds it.
    in_a_log = not console.is_terminal
    shown: set[str] = set()
    for board in boards_of(results):
        console.print()
        console.print(Text(printable(board.title), "bold"))
        console.print(Text(verdict.split_summary(board), "dim"))
        for columns in _fitted(board, console.width):
            console.print()
            console.print(_table(columns))
        for note in verdict.legend(board):
            console.print(Text(printable(note), "dim"))
        console.print()
        first, *rest = map(printable, verdict.answer(board))
        console.print(Text(" ").join([Text(first, "bold"), *map(Text, rest)]), soft_wrap=in_a_log)
        for failure in verdict.failures(board):
            console.print(Text(printable(failure.summary), "red"), soft_wrap=in_a_log)
            if failure.detail and failure.detail not in shown:
                shown.add(failure.detail)
                for line in failure.detail.splitlines():
                    console.print(Text(f"  {printable(line)}", "dim"), soft_wrap=True)


def _fitted(board: Board, width: int) -> list[list[Column]]:
    """One table if it fits. If not, the first metric with the costs, then the other metrics below."""
    names, scores, costs = tables.name_columns(board), tables.score_columns(board), tables.cost_columns(board)
    # A very long label folds, rather than push every number into a table of its own.
    room = width - min(_width(names), width // 2) + _GAP
    for columns in (scores + costs, [*map(_tightened, scores + costs)]):
        if _width(columns) <= room:
            return [names + columns]
    first = scores[:1] + costs
    parts = [first, scores[1:]] if _width(first) <= room else [scores, costs]
    return [names + columns for part in parts for columns in _packed(part, room)]


def _tightened(column: Column) -> Column:
    """The same figures in less room, which lets two metrics and the costs fit 80 columns."""
    cells = [replace(cell, aside=cell.aside.replace("± 0.", "±.")) for cell in column.cells]
    return replace(column, heading="rel." if column.heading == "relative" else column.heading, cells=cells)


def _packed(columns: list[Column], room: int) -> list[list[Column]]:
    packs: list[list[Column]] = []
    for column in columns:
        if not packs or _width([*packs[-1], column]) > room:
            packs.append([])
        packs[-1].append(column)
    return packs


def _width(columns: list[Column]) -> int:
    return sum(
        _GAP + max(cell_len(printable(column.heading)), *(text.cell_len for text in _texts(column)))
        for column in columns
    )


def _table(columns: list[Column]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for column in columns:
        table.add_column(
            Text(printable(column.heading)),
            justify="right" if column.numeric else "left",
            no_wrap=column.numeric,
            overflow="fold",
        )
    for row in zip(*map(_texts, columns), strict=True):
        table.add_row(*row)
    return table


def _texts(column: Column) -> list[Text]:
    return [_text(cell) for cell in column.cells]


def _text(cell: Cell) -> Text:
    # The marks say in a log what the colours say in a terminal.
    mark = verdict.BEST if cell.best else verdict.TIED if cell.tied else ""
    style = "bold green" if cell.best else "green" if cell.tied else ""
    return Text.assemble((mark + printable(cell.text), style), (cell.aside and f" {cell.aside}", "dim"))
