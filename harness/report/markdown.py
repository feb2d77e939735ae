"""report.md: short enough for a pull request, and whole without any other file."""

from collections.abc import Iterator

from harness.report import grids, provenance, tables, verdict
from harness.report.escaping import markdown_block, markdown_text
from harness.report.leaderboard import Board, boards_of
from harness.report.tables import Cell, Column
from harness.results.records import Results


def markdown_report(results: Results) -> str:
    blocks = [f"# {markdown_text(results.name)}"]
    for board in boards_of(results):
        blocks += _board(board)
    run = [f"- {name}: {markdown_text(fact)}" for name, fact in provenance.run_facts(results).items()]
    data = [f"- Data: {markdown_text(provenance.data_summary(dataset))}" for dataset in results.datasets]
    blocks += ["## Repeat this run", markdown_block(results.command, "sh"), "\n".join(data + run)]
    return "\n\n".join(blocks) + "\n"


def markdown_table(columns: list[Column]) -> str:
    rows = [
        [markdown_text(f"{column.heading} {column.note}".strip()) for column in columns],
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
            yield _folded("Traceback", markdown_block(failure.detail))
    for sweep in grids.sweeps(board):
        yield markdown_text(f"{sweep.metric.name} against {sweep.by}:")
        yield markdown_table(sweep.columns())
    if choices := grids.choice_columns(board):
        yield _folded("Tuned parameters", markdown_table(choices))
    if evidence := tables.evidence_columns(board):
        yield _folded("Confidence intervals and tests", markdown_table(evidence))


def _folded(summary: str, body: str) -> str:
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"
