"""Learning curves, kept cheap: a fixed sample of the test rows, and ever fewer of the epochs."""

from dataclasses import replace

import numpy as np

from harness.data.ratings import Ratings
from harness.evaluation.judge import Judge, Verdict
from harness.evaluation.selection import draw
from harness.evaluation.training import Epoch
from harness.results.records import CurvePoint

_MOST_ROWS = 20_000
_MOST_LISTS = 256
_EPOCHS_ALL_SCORED = 20
_SAMPLE_STREAM = 1 << 16


class Curve:
    """The loss of every epoch, and the held-out score of some. Nothing in it feeds back into training."""

    def __init__(self, judge: Judge, scored: bool, n_epochs: int | None) -> None:
        self.points: list[CurvePoint] = []
        #: A metric that needs no lists is far cheaper, so the first of those is preferred.
        self.metric = (
            min(judge.metrics, key=lambda name: judge.metrics[name].depth > 0, default=None)
            if scored
            else None
        )
        #: What the model took to answer for the last point, if that came before the final verdict.
        self.last_seconds = 0.0
        self._n_epochs, self._next_scored = n_epochs, 1
        self._all_rows = judge.test
        self._judge = None
        if self.metric is not None:
            metric = judge.metrics[self.metric]
            sample = _sample(judge.test, whole_users=metric.depth > 0, seed=judge.runtime.seed)
            self._judge = replace(judge, test=sample, metrics={self.metric: metric})

    def add(self, epoch: Epoch) -> None:
        point = CurvePoint(epoch=epoch.number, seconds=epoch.fit_seconds, loss=epoch.loss)
        self.points.append(point)
        self.last_seconds = 0.0
        if epoch.number >= self._next_scored and epoch.number != self._n_epochs:
            self._next_scored += 1 if epoch.number < _EPOCHS_ALL_SCORED else epoch.number // 4
            self.last_seconds = self._score(epoch)

    def finish(self, last: Epoch, verdict: Verdict) -> None:
        if self._judge is None or self.metric is None:
            return
        if self._judge.test is self._all_rows:
            self._set_score(verdict.values[self.metric])
        elif self.points[-1].held_out is None:
            self._score(last)

    def _score(self, epoch: Epoch) -> float:
        if self._judge is None or self.metric is None:
            return 0.0
        verdict = self._judge.verdict(epoch.model)
        self._set_score(verdict.values[self.metric])
        return verdict.seconds

    def _set_score(self, score: float | None) -> None:
        self.points[-1] = self.points[-1].model_copy(update={"held_out": score})


def _sample(test: Ratings, whole_users: bool, seed: int) -> Ratings:
    among, most = (
        (test.user_counts > 0, _MOST_LISTS) if whole_users else (np.ones(len(test), np.bool_), _MOST_ROWS)
    )
    if np.count_nonzero(among) <= most:
        return test
    chosen = draw(among, most, seed, _SAMPLE_STREAM)
    return test.take(chosen[test.users] if whole_users else chosen)
