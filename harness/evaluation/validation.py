"""Choices made on validation rows inside the training rows. Nothing here is ever given a test row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from harness.data.loaded import Data
from harness.data.ratings import Ratings
from harness.errors import InputError, ModelError, suggest
from harness.evaluation.folds import folds_of
from harness.evaluation.judge import Judge
from harness.evaluation.settings import Procedure
from harness.evaluation.splits import Cutoff, Holdout, KFold, Latest
from harness.evaluation.training import Epoch, Progress, blamed_on, run_epochs
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm
from harness.plugin.dataset import Split
from harness.plugin.metric import Metric


@dataclass(frozen=True)
class Criterion:
    """The metric by which a choice is made."""

    name: str
    metric: Metric

    @classmethod
    def of(
        cls, name: str | None, metrics: Mapping[str, Metric], algorithm: Algorithm, train: Ratings
    ) -> "Criterion":
        """The metric called `name`, or else the first that applies. Raises InputError if there is none."""
        usable = applicable(metrics, algorithm, train)
        if name is not None and name not in metrics:
            raise InputError(f"'{name}' is not one of the suite's metrics. {suggest(name, metrics)}")
        if name is not None and name not in usable:
            raise InputError(f"cannot choose by {name}, which does not apply to this algorithm on this data.")
        if not usable:
            raise InputError("no metric to choose by applies to this algorithm on this data. Add ndcg@10.")
        name = name or next(iter(usable))
        return cls(name, metrics[name])

    def cost(self, score: float) -> float:
        """The score, signed so that lower is better."""
        return -score if self.metric.higher_is_better else score


def applicable(metrics: Mapping[str, Metric], algorithm: Algorithm, train: Ratings) -> dict[str, Metric]:
    output = algorithm.output_for(train)
    return {name: metric for name, metric in metrics.items() if metric.applies(output, train)}


def validation_folds(
    train: Ratings, share: float, n_folds: int | None, by_time: bool, runtime: Runtime
) -> Iterator[tuple[Ratings, Ratings]]:
    """Rows to fit on and rows to judge by. By time, each fold steps further back into the past."""
    # With the outer split's seed, the inner draw would follow the outer one.
    runtime = Runtime(runtime.seed + (1 << 62), runtime.threads)
    if not by_time:
        yield from _cut(train, [KFold(n_folds=n_folds) if n_folds else Holdout(test=share)], runtime)
        return
    for _ in range(n_folds or 1):
        [(train, held_out)] = _cut(train, [Latest(test=share), Cutoff(test=share)], runtime)
        yield train, held_out


def _cut(train: Ratings, splits: list[Split], runtime: Runtime) -> Iterator[tuple[Ratings, Ratings]]:
    """By the first of the splits that can."""
    data = Data(train)
    for split in splits:
        if not (reason := split.refusal(data)):
            return folds_of(split, data, runtime)
    raise InputError(f"cannot take validation rows from the training rows: {reason}.")


class Score(NamedTuple):
    epoch: int
    score: float


@dataclass(eq=False)
class Validator:
    """Fits algorithms on one validation fold and scores them there."""

    train: Ratings
    held_out: Ratings
    criterion: Criterion
    procedure: Procedure
    runtime: Runtime
    on_epoch: Progress
    #: Kept between candidates, for what it has worked out about the rows.
    _judge: Judge | None = None

    def best(self, algorithm: Algorithm) -> Score:
        """The best epoch if the procedure stops early, and otherwise the last."""
        judge, stopping, cost = self._judge_for(algorithm), self.procedure.early_stopping, self.criterion.cost
        if stopping is None:
            last = run_epochs(algorithm, self.train, self.runtime, self.on_epoch)
            with blamed_on(algorithm, last):
                return _score(judge, last)
        records: list[Score] = []

        def out_of_patience(epoch: Epoch) -> bool:
            latest = _score(judge, epoch)
            if not records or cost(latest.score) < cost(records[-1].score):
                records.append(latest)
            return epoch.number - records[-1].epoch >= stopping.patience

        run_epochs(algorithm, self.train, self.runtime, self.on_epoch, out_of_patience)
        return records[-1]

    def _judge_for(self, algorithm: Algorithm) -> Judge:
        if reason := algorithm.refusal(self.train):
            raise ModelError(f"cannot train on the rows that validation leaves: {reason}")
        name, metric, output = self.criterion.name, self.criterion.metric, algorithm.output_for(self.train)
        if not metric.applies(output, self.train):
            raise ModelError(f"{name} does not apply with these parameters")
        if self._judge is None or self._judge.output != output:
            self._judge = Judge(
                self.train, self.held_out, {name: metric}, output, self.procedure.ranking, self.runtime
            )
        return self._judge


def _score(judge: Judge, epoch: Epoch) -> Score:
    [(name, score)] = judge.verdict(epoch.model).values.items()
    if score is None:
        raise InputError(f"{name} has nothing to measure on the {len(judge.test):,} validation rows.")
    return Score(epoch.number, score)
