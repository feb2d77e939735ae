"""Learning curves, kept cheap: a fixed sample of the test rows, and ever fewer of the epochs."""

from dataclasses import replace

import numpy as np

from harness.data.ratings import Ratings
from harness.data.subset import rows_where
from harness.evaluation.judge import Judge, Verdict
from harness.evaluation.selection import draw
from harness.evaluation.training import Epoch
from harness.native import Runtime
from harness.results.records import CurvePoint

_MOST_ROWS = 20_000
_MOST_LISTS = 256
_EPOCHS_ALL_SCORED = 20
_SAMPLE_STREAM = 1 << 16


class Curve:
    """The loss of every epoch, and the held-out score of some. Nothing in it feeds back into training."""

    def __init__(self, judge: Judge, scored: bool, last_epoch: int | None) -> None:
        # A metric that needs no lists is far cheaper, so the first of those is preferred.
        names = sorted(judge.metrics, key=lambda name: judge.metrics[name].depth > 0)
        self.metric = names[0] if scored and names else None
        self.points: list[CurvePoint] = []
        #: What the latest model took to answer for the curve.
        self.latest_seconds = 0.0
        self._last_epoch, self._next_scored = last_epoch, 1
        self._judge = judge
        if self.metric is not None:
            metric = judge.metrics[self.metric]
            sample = _sample(judge.test, metric.depth > 0, judge.runtime)
            self._judge = replace(judge, test=sample, metrics={self.metric: metric})

    def add(self, epoch: Epoch) -> None:
        self.points.append(CurvePoint(epoch=epoch.number, seconds=epoch.fit_seconds, loss=epoch.loss))
        self.latest_seconds = 0.0
        # The last model is left for `finish`, so that it meets the predict clock with nothing warmed up.
        if self.metric is not None and self._next_scored == epoch.number != self._last_epoch:
            self._next_scored += 1 if epoch.number < _EPOCHS_ALL_SCORED else epoch.number // 4
            verdict = self._judge.verdict(epoch.model)
            self._note(verdict.values[self.metric])
            self.latest_seconds = verdict.seconds

    def finish(self, last: Epoch, on_all_rows: Verdict) -> None:
        """Scores the last epoch, on the same rows as the others."""
        if self.metric is not None and self.points[-1].held_out is None:
            sampled = self._judge.test is not on_all_rows.outcome.test
            self._note((self._judge.verdict(last.model) if sampled else on_all_rows).values[self.metric])

    def _note(self, score: float | None) -> None:
        self.points[-1] = self.points[-1].model_copy(update={"held_out": score})


def _sample(test: Ratings, whole_users: bool, runtime: Runtime) -> Ratings:
    among = test.user_counts > 0 if whole_users else np.ones(len(test), np.bool_)
    most = _MOST_LISTS if whole_users else _MOST_ROWS
    if np.count_nonzero(among) <= most:
        return test
    chosen = draw(among, most, runtime.seed, _SAMPLE_STREAM)
    return rows_where(test, chosen[test.users] if whole_users else chosen, runtime)
