"""The report's tables as columns of cells, which the terminal, Markdown, LaTeX and HTML each lay out."""

from collections.abc import Callable
from dataclasses import dataclass

from harness.report import formats
from harness.report.leaderboard import Board, Score, Standing
from harness.report.verdict import CACHED, machine_letters
from harness.results.records import MetricRecord

BLANK = "–"


@dataclass(frozen=True)
class Cell:
    text: str = BLANK
    #: Smaller is better. None for a value that must not be ranked.
    order: float | None = None
    #: Follows the text, less prominently.
    aside: str = ""
    best: bool = False
    tied: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.aside}".strip()


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Cell]
    numeric: bool = True


def text_column(heading: str, texts: list[str]) -> Column:
    return Column(heading, [Cell(text) for text in texts], numeric=False)


def leaderboard_columns(board: Board) -> list[Column]:
    return [*name_columns(board), *score_columns(board), *cost_columns(board)]


def name_columns(board: Board) -> list[Column]:
    ranks = [Cell(str(row.rank), row.rank) if row.rank else Cell() for row in board.standings]
    labels = [Cell(row.label, aside=_progress(row, board)) for row in board.standings]
    return [Column("#", ranks), Column("algorithm", labels, numeric=False)]


def _progress(standing: Standing, board: Board) -> str:
    if standing.whole:
        return ""
    if standing.folds:
        return f"({len(standing.folds)}/{len(board.folds)} folds)"
    return f"({standing.trials[0].status.replace('_', ' ')})"


def metric_heading(metric: MetricRecord) -> str:
    return f"{metric.name} {'↑' if metric.higher_is_better else '↓'}"


def score_columns(board: Board) -> list[Column]:
    return [
        Column(metric_heading(metric), [score_cell(board, row, metric) for row in board.standings])
        for metric in board.metrics
    ]


def score_cell(board: Board, standing: Standing, metric: MetricRecord) -> Cell:
    score, places = standing.scores.get(metric.name), score_places(board, metric)
    if score is None:
        return Cell()
    if not standing.whole:
        return Cell(f"({score.mean:.{places}f})")
    return Cell(
        f"{score.mean:.{places}f}",
        order=-score.mean if metric.higher_is_better else score.mean,
        aside="" if score.spread is None else f"± {score.spread:.{places}f}",
        best=score.best and len(board.standings) > 1,
        tied=score.tied,
    )


def score_places(board: Board, metric: MetricRecord) -> int:
    return formats.decimals(
        row.scores[metric.name].mean for row in board.standings if metric.name in row.scores
    )


def cost_columns(board: Board) -> list[Column]:
    """Those that anything was measured for."""
    letters = machine_letters(board)

    def cost(heading: str, column: str, written: Callable[[float], str]) -> Column:
        cells = []
        for row in board.standings:
            value = row.cost(column)
            marks = CACHED * row.cached + (f"[{letters[row.label]}]" if row.elsewhere else "")
            order = value if row.whole and not row.elsewhere else None
            cells.append(Cell(written(value), order, marks) if value else Cell())
        return Column(heading, cells)

    columns = [
        cost("tune", "tune_seconds", formats.duration),
        cost("fit", "fit_seconds", formats.duration),
        _relative_fit(board),
        cost("predict", "predict_seconds", formats.duration),
        cost("memory", "peak_memory_mb", formats.memory),
    ]
    return [column for column in columns if _filled(column)]


def _relative_fit(board: Board) -> Column:
    times = [row.comparable_seconds for row in board.standings]
    known = [seconds for seconds in times if seconds]
    cells = [Cell(formats.ratio(t / min(known)), t) if t and len(known) > 1 else Cell() for t in times]
    return Column("relative", cells)


def evidence_columns(board: Board, metric: MetricRecord) -> list[Column]:
    """Each algorithm's interval on one metric, its distance from the best, and the test of that."""
    leader, places = board.best(metric), score_places(board, metric)
    if leader is None:
        return []
    best = leader.scores[metric.name].mean

    def column(heading: str, cell: Callable[[Score], Cell]) -> Column:
        scores = (row.scores.get(metric.name) if row.whole else None for row in board.standings)
        return Column(heading, [cell(score) if score else Cell() for score in scores])

    def interval(score: Score) -> Cell:
        if score.margin is None:
            return Cell()
        low, high = score.mean - score.margin, score.mean + score.margin
        return Cell(f"{low:.{places}f} to {high:.{places}f}", abs(score.mean - best))

    def gap(score: Score) -> Cell:
        return Cell(BLANK if score.best else f"{score.mean - best:+.{places}f}", abs(score.mean - best))

    def test(score: Score) -> Cell:
        return Cell() if score.p_value is None else Cell(formats.p_value(score.p_value), -score.p_value)

    columns = [column("95% interval", interval), column("from best", gap), column("p", test)]
    return [column for column in columns if _filled(column)]


def _filled(column: Column) -> bool:
    return any(cell.text != BLANK for cell in column.cells)
