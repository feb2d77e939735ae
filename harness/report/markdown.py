"""report.md: short enough for a pull request, and whole without any other file."""

from collections.abc import Iterator

from harness.report import tables, verdict
from harness.report.escaping import markdown_block, markdown_text
from harness.report.leaderboard import Board, boards_of
from harness.report.tables import Cell, Column
from harness.results.records import Results


def markdown_report(results: Results) -> str:
    blocks = [f"# {markdown_text(results.name)}"]
    for board in boards_of(results):
        blocks += _board(board)
    return "\n\n".join(blocks) + "\n"


def markdown_table(columns: list[Column]) -> str:
    rows = [
        [markdown_text(column.heading) for column in columns],
        ["--:" if column.numeric else ":--" for column in columns],
        *zip(*(map(_cell, column.cells) for column in columns), strict=True),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _cell(cell: Cell) -> str:
    text = markdown_text(cell.text)
    text = f"**{text}**" if cell.best else f"{verdict.TIED} {text}" if cell.tied else text
    return f"{text} {markdown_text(cell.aside)}".strip()


def _board(board: Board) -> Iterator[str]:
    yield f"## {markdown_text(board.title)}"
    first, *rest = map(markdown_text, verdict.answer(board))
    yield " ".join([f"**{first.strip()}**", *rest])
    yield markdown_table(tables.leaderboard_columns(board))
    yield markdown_text(" ".join([f"{verdict.split_summary(board)}.", *verdict.legend(board, "Bold:")]))
    for failure in verdict.failures(board):
        yield f"- {markdown_text(failure.summary)}"
        if failure.detail:
            yield markdown_block(failure.detail)
