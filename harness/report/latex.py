"""report.tex: tables to `\\input` into a paper."""

from harness.report import grids, tables, verdict
from harness.report.escaping import latex_text
from harness.report.leaderboard import boards_of
from harness.report.tables import Cell, Column
from harness.results.records import Results

_PREAMBLE = r"% Needs \usepackage{booktabs,adjustbox}. Labels in non-Latin scripts need XeLaTeX or LuaLaTeX."


def latex_tables(results: Results) -> str:
    blocks = [_PREAMBLE]
    for board in boards_of(results):
        costs = [column for column in tables.cost_columns(board) if column.heading in ("tune", "fit")]
        columns = [tables.name_columns(board)[1], *tables.score_columns(board), *costs]
        notes = " ".join(verdict.legend(board, "Bold:"))
        blocks.append(_table(f"{board.title}: {verdict.split_summary(board)}. {notes}", columns))
        for sweep in grids.sweeps(board):
            blocks.append(_table(f"{board.title}: {sweep.metric.name} against {sweep.by}.", sweep.columns()))
    return "\n\n".join(blocks) + "\n"


def _table(caption: str, columns: list[Column]) -> str:
    rows = zip(*(map(_cell, column.cells) for column in columns), strict=True)
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{latex_text(caption.strip())}}}",
        r"\begin{adjustbox}{max width=\linewidth}",
        rf"\begin{{tabular}}{{{''.join('r' if column.numeric else 'l' for column in columns)}}}",
        r"\toprule",
        " & ".join(latex_text(column.heading) for column in columns) + r" \\",
        r"\midrule",
        *(" & ".join(row) + r" \\" for row in rows),
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{adjustbox}",
        r"\end{table}",
    ]
    return "\n".join(lines)


def _cell(cell: Cell) -> str:
    text = latex_text(verdict.TIED * cell.tied + cell.text)
    text = rf"\textbf{{{text}}}" if cell.best else text
    return f"{text} {latex_text(cell.aside)}".strip()
