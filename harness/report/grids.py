"""Scores laid out by algorithm and one other thing: a swept or tuned parameter, or a kind of test row."""

import math
import re
from collections import Counter
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

from harness.report import formats
from harness.report.formats import setting
from harness.report.leaderboard import Board, Standing, grouped
from harness.report.tables import Cell, Column, algorithm_column
from harness.results.records import MetricRecord, TuningRecord


@dataclass
class Series:
    name: str
    #: By `setting(value)`: the score, and the label of the algorithm whose style the point takes.
    points: dict[str, tuple[float, str]]
    #: The values that tuning chose.
    chosen: set[str] = field(default_factory=set)


@dataclass
class Grid:
    #: What varies, such as "factors" or "user activity".
    by: str
    values: list[Any]
    metric: MetricRecord
    series: list[Series]
    #: For a breakdown, the test rows of each kind, over all folds.
    rows: dict[str, int] = field(default_factory=dict)

    def columns(self) -> list[Column]:
        """A row for each series and a column for each value, with each column's best score marked."""
        names = algorithm_column(series.name for series in self.series)
        return [names, *(self._column(setting(value)) for value in self.values)]

    def _column(self, value: str) -> Column:
        places = formats.decimals(score for series in self.series for score, _ in series.points.values())
        sign = -1 if self.metric.higher_is_better else 1
        scores = [series.points[value][0] if value in series.points else None for series in self.series]
        orders = [sign * score for score in scores if score is not None]
        best = min(orders) if len(orders) > 1 else None

        def cell(score: float) -> Cell:
            return Cell(f"{score:.{places}f}", sign * score, best=sign * score == best)

        note = formats.counted(self.rows[value], "row") if self.rows else ""
        return Column(value, [Cell() if score is None else cell(score) for score in scores], note=note)


def sweeps(board: Board) -> list[Grid]:
    """The leading score against each swept parameter. A sweep of several is laid along its longest."""
    swept = [row for row in board.standings if row.trials[0].swept]
    along: dict[tuple[str, str], list[Standing]] = {}
    for family in grouped(swept, lambda row: row.trials[0].swept_from).values():
        values = [row.trials[0].swept for row in family]
        name = max(values[0], key=lambda name: len({setting(row.get(name)) for row in values}))
        scored = [row for row in family if row.whole and row.scores]
        for row in scored:
            along.setdefault((name, next(iter(row.scores))), []).append(row)
    metrics = {metric.name: metric for metric in board.metrics}
    return [_sweep(name, metrics[metric], rows) for (name, metric), rows in along.items()]


def _sweep(name: str, metric: MetricRecord, rows: list[Standing]) -> Grid:
    def series_name(row: Standing) -> str:
        trial = row.trials[0]
        rest = formats.settings({other: value for other, value in trial.swept.items() if other != name})
        return (trial.swept_from or trial.use) + (f" ({rest})" if rest else "")

    series: dict[str, Series] = {}
    for row in rows:
        line = series.setdefault(series_name(row), Series(series_name(row), {}))
        line.points[setting(row.trials[0].swept[name])] = row.scores[metric.name].mean, row.label
    return Grid(name, _in_order([row.trials[0].swept[name] for row in rows]), metric, list(series.values()))


def _in_order(values: list[Any]) -> list[Any]:
    """Each once: numbers by size, then the rest by name."""
    distinct = {setting(value): value for value in values}.values()
    return sorted(
        distinct, key=lambda value: (value if isinstance(value, int | float) else math.inf, setting(value))
    )


def tunings(board: Board, metrics: list[MetricRecord]) -> list[Grid]:
    """The validation score against each tuned parameter, with the others at their best for each value."""
    grids: dict[tuple[str, str], Grid] = {}
    for row in board.standings:
        records = _tuning_records(row)
        metric = next((metric for metric in metrics if records and metric.name == records[0].metric), None)
        if metric is None:
            continue
        for name in records[0].chosen:
            folds = [_best_by_value(record, name, metric) for record in records]
            # A search tries other values in each fold, and those cannot be averaged.
            used = len(folds) if all(fold.keys() == folds[0].keys() for fold in folds) else 1
            points = {value: (fmean(fold[value] for fold in folds[:used]), row.label) for value in folds[0]}
            if len(points) > 1:
                grid = grids.setdefault((name, metric.name), Grid(name, [], metric, []))
                chosen = {setting(record.chosen.get(name)) for record in records[:used]}
                grid.series.append(Series(row.label, points, chosen))
                tried = [candidate.parameters.get(name) for candidate in records[0].candidates]
                grid.values = _in_order(grid.values + tried)
    return list(grids.values())


def _tuning_records(standing: Standing) -> list[TuningRecord]:
    return [fold[0].tuning for fold in standing.folds if fold[0].tuning]


def _best_by_value(record: TuningRecord, name: str, metric: MetricRecord) -> dict[str, float]:
    better = max if metric.higher_is_better else min
    best: dict[str, float] = {}
    for candidate in record.candidates:
        if candidate.score is not None and math.isfinite(candidate.score):
            value = setting(candidate.parameters.get(name))
            best[value] = better(best.get(value, candidate.score), candidate.score)
    return best


def choice_columns(board: Board) -> list[Column]:
    """What tuning chose for each algorithm, and in how many folds. Empty if nothing was tuned."""
    tuned = {row.label: records for row in board.standings if (records := _tuning_records(row))}

    def choices(records: list[TuningRecord]) -> Cell:
        counts = Counter(formats.settings(record.chosen) for record in records).most_common()
        texts = [f"{choice} ({formats.counted(count, 'fold')})" for choice, count in counts]
        edges = [name for name in records[0].chosen if all(_at_edge(record, name) for record in records)]
        advice = f"The best {formats.listed(edges)} may lie beyond the values tried." if edges else ""
        return Cell("; ".join(texts) if len(counts) > 1 else counts[0][0], aside=advice)

    columns = [
        algorithm_column(tuned),
        Column("chosen", [choices(records) for records in tuned.values()], numeric=False),
        Column("tried", [Cell(str(len(records[0].candidates))) for records in tuned.values()], minor=True),
    ]
    return columns if tuned else []


def _at_edge(record: TuningRecord, name: str) -> bool:
    tried = _in_order([candidate.parameters.get(name) for candidate in record.candidates])
    numeric = all(isinstance(value, int | float) for value in tried)
    # Nothing lies beyond 0, which turns a penalty or a feature off.
    return numeric and len(tried) > 2 and record.chosen.get(name) in {tried[0], tried[-1]} - {0}


def breakdowns(board: Board) -> list[Grid]:
    """The first metric that has a breakdown, on each kind of test row, pooled over the folds."""
    found = [
        (row.label, segment)
        for row in board.standings
        if row.whole
        for fold in row.folds
        for segment in fold[0].segments
        if segment.rows
    ]
    metric = next((m for m in board.metrics if any(m.name in segment.metrics for _, segment in found)), None)
    if metric is None:
        return []
    found = [(label, segment) for label, segment in found if metric.name in segment.metrics]
    grids = []
    for by, parts in grouped(found, lambda pair: pair[1].by).items():
        series: dict[str, Series] = {}
        rows: dict[str, int] = {}
        for (label, kind), folds in grouped(parts, lambda pair: (pair[0], pair[1].label)).items():
            sizes = [segment.rows for _, segment in folds]
            means = [segment.metrics[metric.name] ** (1 / metric.power) for _, segment in folds]
            pooled = fmean(means, sizes) ** metric.power
            series.setdefault(label, Series(label, {})).points[kind] = pooled, label
            rows[kind] = sum(sizes)
        # One fold may lack a band that another has, so the order of appearance will not do.
        kinds = sorted(rows, key=lambda kind: (band_start(kind) or 0, len(kind)))
        if len(kinds) > 1:
            grids.append(Grid(by, kinds, metric, list(series.values()), rows))
    return grids


def band_start(label: str) -> int | None:
    """1000 for "1,000–2,999", and None for a label that is not a band of counts."""
    digits = re.match(r"\d[\d,]*", label)
    return int(digits[0].replace(",", "")) if digits else None
