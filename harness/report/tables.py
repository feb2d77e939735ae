"""The report's tables as columns of cells, which the terminal, Markdown, LaTeX and HTML each lay out."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from itertools import chain

from harness.evaluation.statistics import LEVEL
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
    #: The algorithm that the cell names, if it names one.
    algorithm: str | None = None


@dataclass(frozen=True)
class Column:
    heading: str
    cells: list[Cell]
    numeric: bool = True
    #: A second line for the heading.
    note: str = ""
    #: Whether a phone may leave the column out.
    minor: bool = False


def text_column(heading: str, texts: list[str]) -> Column:
    return Column(heading, [Cell(text) for text in texts], numeric=False)


def algorithm_column(labels: Iterable[str]) -> Column:
    return Column("algorithm", [Cell(label, algorithm=label) for label in labels], numeric=False)


def leaderboard_columns(board: Board) -> list[Column]:
    return [*name_columns(board), *score_columns(board), *cost_columns(board)]


def name_columns(board: Board) -> list[Column]:
    ranks = [Cell(str(row.rank), row.rank) if row.rank else Cell() for row in board.standings]
    labels = [Cell(row.label, aside=_progress(row, board), algorithm=row.label) for row in board.standings]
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
        order=standing.badness(metric),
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
            cells.append(Cell() if value is None else Cell(written(value), order, marks))
        return Column(heading, cells)

    columns = [
        cost("fit", "fit_seconds", formats.duration),
        _relative_fit(board),
        cost("tune", "tune_seconds", formats.duration),
        cost("predict", "predict_seconds", formats.duration),
        cost("memory", "peak_memory_mb", formats.memory),
    ]
    return filled(columns)


def _relative_fit(board: Board) -> Column:
    times = [row.comparable_seconds for row in board.standings]
    known = [seconds for seconds in times if seconds]
    # A row without a rank, such as a count of popular items, would set a mark that no contender can near.
    shortest = min([*filter(None, (row.comparable_seconds for row in board.ranked))] or known, default=1)
    cells = [Cell(formats.ratio(t / shortest), t) if t and len(known) > 1 else Cell() for t in times]
    return Column("relative", cells, minor=True)


def interval_column(board: Board, metric: MetricRecord) -> Column:
    def interval(score: Score, places: int, _: float) -> Cell:
        if score.margin is None:
            return Cell()
        return Cell(f"{score.mean - score.margin:.{places}f} to {score.mean + score.margin:.{places}f}")

    return _whole_rows(board, metric, f"{1 - LEVEL:.0%} interval", interval)


def gap_column(board: Board, metric: MetricRecord) -> Column:
    def gap(score: Score, places: int, best: float) -> Cell:
        return Cell(BLANK if score.best else f"{score.mean - best:+.{places}f}", abs(score.mean - best))

    return _whole_rows(board, metric, "from best", gap)


def p_column(board: Board, metric: MetricRecord) -> Column:
    def p_value(score: Score, *_: float) -> Cell:
        if score.p_value is None:
            return Cell(order=-1 if score.best else None)
        return Cell(formats.p_value(score.p_value), 1 - score.p_value)

    return _whole_rows(board, metric, "p", p_value)


def _whole_rows(
    board: Board, metric: MetricRecord, heading: str, cell: Callable[[Score, int, float], Cell]
) -> Column:
    """`cell` gets a score, the places to print and the best score."""
    scores = {row: row.scores[metric.name] for row in board.ordered_by(metric)}
    places = score_places(board, metric)
    best = next((score.mean for score in scores.values()), math.nan)
    cells = [cell(scores[row], places, best) if row in scores else Cell() for row in board.standings]
    return Column(heading, cells, note=metric.name)


def first_metric_evidence(board: Board) -> list[Column]:
    """What stands beside the first metric: its interval, the gap to the best, and the test of that gap."""
    builders = (interval_column, gap_column, p_column)
    columns = (build(board, metric) for metric in board.metrics[:1] for build in builders)
    return [replace(column, note="", minor=True) for column in filled(columns)]


def evidence_columns(board: Board) -> list[Column]:
    """Every metric's intervals and tests against its best. Empty if there are none."""
    columns = filled(
        build(board, metric) for metric in board.metrics for build in (interval_column, p_column)
    )
    return [name_columns(board)[1], *columns] if columns else []


def overview_columns(boards: list[Board]) -> list[Column]:
    """Each algorithm's score on the first metric of every board."""
    boards = [board for board in boards if board.metrics]
    labels = list(dict.fromkeys(row.label for board in boards for row in board.standings))
    columns = [algorithm_column(labels)]
    for board in boards:
        cells = {row.label: score_cell(board, row, board.metrics[0]) for row in board.standings}
        heading = metric_heading(board.metrics[0])
        columns.append(Column(board.title, [cells.get(label, Cell()) for label in labels], note=heading))
    return columns


def parameter_columns(board: Board) -> list[Column]:
    """As fitted. A parameter that tuning set differently from fold to fold shows each of its values."""

    def parameters(standing: Standing) -> str:
        values: dict[str, dict[str, None]] = {}
        for trial in chain(*standing.folds):
            for name, value in trial.parameters.items():
                values.setdefault(name, {})[formats.setting(value)] = None
        return formats.settings({name: "/".join(taken) for name, taken in values.items()}) or BLANK

    rows = [row for row in board.standings if row.folds]
    return [algorithm_column(row.label for row in rows), text_column("parameters", [*map(parameters, rows)])]


def filled(columns: Iterable[Column]) -> list[Column]:
    return [column for column in columns if any(cell.text != BLANK for cell in column.cells)]
