"""Gathers trials into one leaderboard for each data set and split."""

import math
import weakref
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from statistics import fmean, median, stdev
from typing import TypeVar

from harness.errors import InputError, suggest
from harness.evaluation.statistics import LEVEL, Estimate, estimate, pairwise_p_values
from harness.results.records import DatasetRecord, Machine, MetricRecord, Results, Trial

T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


@dataclass
class Score:
    mean: float
    #: The standard deviation over folds. None with one fold.
    spread: float | None
    #: Half the width of the confidence interval. None without per-user tallies.
    margin: float | None = None
    best: bool = False
    #: Against the best, corrected for multiple comparisons. None if there was no test.
    p_value: float | None = None

    @property
    def tied(self) -> bool:
        return not self.best and self.p_value is not None and self.p_value >= LEVEL


@dataclass(eq=False)
class Standing:
    """One algorithm on one leaderboard."""

    label: str
    trials: list[Trial]
    #: For each fold that worked, its repeats that worked.
    folds: list[list[Trial]]
    #: False if a fold is missing. Folds differ in difficulty, so such a row is shown but never ranked.
    whole: bool
    #: The trials that its costs come from. They ran on one kind of machine.
    timed: list[Trial]
    #: That machine, if it is unlike the one that the board's timings are compared on.
    elsewhere: Machine | None
    scores: dict[str, Score] = field(default_factory=dict)
    #: On the board's first metric.
    rank: int | None = None

    @property
    def cached(self) -> bool:
        return any(trial.cached for trial in self.timed)

    @property
    def fit_seconds(self) -> float | None:
        return self.cost("fit_seconds")

    @property
    def comparable_seconds(self) -> float | None:
        """The fit time, if it may be ranked against the others on the board."""
        return self.fit_seconds if self.whole and not self.elsewhere else None

    def badness(self, metric: MetricRecord) -> float:
        """For sorting: the best score comes first and a blank comes last."""
        score = self.scores.get(metric.name)
        return math.inf if score is None else -score.mean if metric.higher_is_better else score.mean

    def cost(self, column: str) -> float | None:
        """The mean over folds of the median over repeats."""
        measured = [trial for trial in self.timed if getattr(trial, column) is not None]
        folds = grouped(measured, lambda trial: trial.fold).values()
        return fmean(median(getattr(trial, column) for trial in fold) for fold in folds) if folds else None


@dataclass
class Board:
    dataset: DatasetRecord
    split: str
    #: Those with any score here, in the suite's order. The first decides the ranks.
    metrics: list[MetricRecord]
    standings: list[Standing]
    #: One trial from each fold, for its sizes.
    folds: list[Trial]
    #: The kind of machine on which timings are compared.
    machine: Machine

    @property
    def title(self) -> str:
        return f"{dataset_title(self.dataset)}, {self.split}"

    @property
    def ranked(self) -> list[Standing]:
        return [standing for standing in self.standings if standing.rank]

    @property
    def leading_metrics(self) -> list[MetricRecord]:
        """The first metric, and for algorithms that leave it blank, the first that they have."""
        firsts = {next(iter(row.scores)) for row in self.standings if row.whole and row.scores}
        return [metric for metric in self.metrics if metric.name in firsts]

    def ordered_by(self, metric: MetricRecord) -> list[Standing]:
        """The whole rows that have this metric, best first."""
        rows = [row for row in self.standings if row.whole and metric.name in row.scores]
        return sorted(rows, key=lambda row: row.badness(metric))

    def pareto_front(self, metric: MetricRecord) -> list[Standing]:
        """The rows that no other beats on both this metric and fit time, fastest first."""
        timed = [row for row in self.ordered_by(metric) if row.comparable_seconds]
        front: list[Standing] = []
        for row in sorted(timed, key=lambda row: row.fit_seconds or 0):
            if not front or row.badness(metric) < front[-1].badness(metric):
                front.append(row)
        return front


#: By the id of results that still exist.
_boards: dict[int, list[Board]] = {}


def dataset_title(dataset: DatasetRecord) -> str:
    return f"{dataset.name} (synthetic)" if dataset.synthetic else dataset.name


def boards_of(results: Results) -> list[Board]:
    """In the suite's order. Every reporter asks, and the tests are slow, so they are worked out once."""
    if id(results) not in _boards:
        _boards[id(results)] = _gathered(results)
        weakref.finalize(results, _boards.pop, id(results))
    return _boards[id(results)]


def _gathered(results: Results) -> list[Board]:
    return [
        _board(results, dataset, split, trials)
        for dataset in results.datasets
        for split, trials in grouped(
            (trial for trial in results.trials if trial.dataset == dataset.name), lambda trial: trial.split
        ).items()
    ]


def deciding_board(boards: Iterable[Board]) -> Board | None:
    """Of one data set's boards, the first of those that rank the most algorithms."""
    return max((board for board in boards if board.ranked), key=lambda board: len(board.ranked), default=None)


def winner(results: Results, dataset: str | None = None) -> str:
    """The label of the most accurate algorithm. `dataset` may be left out if the run had only one."""
    names = [record.name for record in results.datasets]
    if dataset is None and len(names) > 1:
        raise InputError(f"the run '{results.name}' has several data sets. Name one of: {', '.join(names)}.")
    if dataset is not None and dataset not in names:
        raise InputError(f"the run '{results.name}' has no data set '{dataset}'. {suggest(dataset, names)}")
    board = deciding_board(board for board in boards_of(results) if dataset in (None, board.dataset.name))
    if board is None:
        raise InputError(f"the run '{results.name}' has no winner: no algorithm was scored on every fold.")
    return board.ranked[0].label


def grouped(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    """In order of first appearance."""
    groups: dict[K, list[T]] = {}
    for thing in things:
        groups.setdefault(key(thing), []).append(thing)
    return groups


def _board(results: Results, dataset: DatasetRecord, split: str, trials: list[Trial]) -> Board:
    def machine_of(trial: Trial) -> Machine:
        return trial.machine or results.machine

    def usual_machine(finished: list[Trial]) -> Machine:
        """The kind that ran the most algorithms, and then the most trials."""
        kinds = grouped(finished, lambda trial: machine_of(trial).kind).values()
        usual = max(kinds, key=lambda ran: (len({t.algorithm for t in ran}), len(ran)), default=None)
        return machine_of(usual[0]) if usual else results.machine

    folds = grouped(sorted(trials, key=lambda trial: trial.fold), lambda trial: trial.fold)
    machine = usual_machine([trial for trial in trials if trial.status == "ok"])
    standings = []
    for label, own in grouped(trials, lambda trial: trial.algorithm).items():
        finished = sorted((trial for trial in own if trial.status == "ok"), key=lambda trial: trial.fold)
        own_folds = list(grouped(finished, lambda trial: trial.fold).values())
        away = finished and all(machine_of(trial).kind != machine.kind for trial in finished)
        elsewhere = usual_machine(finished) if away else None
        timed = [trial for trial in finished if machine_of(trial).kind == (elsewhere or machine).kind]
        standings.append(Standing(label, own, own_folds, len(own_folds) == len(folds), timed, elsewhere))

    for metric in results.metrics:
        _score(standings, metric)
    metrics = [m for m in results.metrics if any(m.name in standing.scores for standing in standings)]
    # A metric that only incomplete rows have can rank nobody, so it does not come first.
    metrics.sort(key=lambda metric: not any(row.whole and metric.name in row.scores for row in standings))
    _rank(standings, metrics)
    # A trial that never started does not know its rows.
    samples = [max(fold, key=lambda trial: trial.train_rows) for fold in folds.values()]
    return Board(dataset, split, metrics, standings, samples, machine)


def _score(standings: list[Standing], metric: MetricRecord) -> None:
    """Gives each standing its score on one metric, and tests the whole ones against the best."""
    contenders: list[tuple[Score, Estimate | None]] = []
    for standing in standings:
        if means := _fold_means(standing, metric):
            score = Score(fmean(means), stdev(means) if len(means) > 1 else None)
            standing.scores[metric.name] = score
            if standing.whole:
                contenders.append((score, _estimate(standing, metric)))
    if not contenders:
        return
    contenders.sort(key=lambda contender: contender[0].mean, reverse=metric.higher_is_better)
    best = contenders[0][0]
    tested = [(score, evidence) for score, evidence in contenders if evidence]
    for score, evidence in tested:
        score.margin = evidence.margin()
    if tested and tested[0][0] is best:
        p_values = pairwise_p_values([evidence for _, evidence in tested])[0]
        for (score, _), p_value in zip(tested[1:], p_values[1:], strict=True):
            score.p_value = float(p_value)
    for score, _ in contenders:
        score.best = score.mean == best.mean


def _fold_means(standing: Standing, metric: MetricRecord) -> list[float]:
    """Empty if any fold left the metric blank."""
    means = []
    for fold in standing.folds:
        values = [trial.metrics.get(metric.name) for trial in fold]
        numbers = [value for value in values if value is not None and math.isfinite(value)]
        if not numbers:
            return []
        means.append(fmean(numbers))
    return means


def _estimate(standing: Standing, metric: MetricRecord) -> Estimate | None:
    tallies = [
        [trial.tallies[metric.name] for trial in fold if metric.name in trial.tallies]
        for fold in standing.folds
    ]
    return estimate(tallies, metric.power) if all(tallies) else None


def _rank(standings: list[Standing], metrics: list[MetricRecord]) -> None:
    """Orders by the first metric. Rows that lack it follow, by the next, and incomplete rows come last."""
    standings.sort(key=lambda row: (not row.whole, -len(row.folds), [row.badness(m) for m in metrics]))
    ranked = [row for row in standings if row.whole and metrics and metrics[0].name in row.scores]
    for standing in ranked:
        standing.rank = 1 + sum(row.badness(metrics[0]) < standing.badness(metrics[0]) for row in ranked)
