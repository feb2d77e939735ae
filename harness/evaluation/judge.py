"""Held-out rows and metrics, ready to be put to any number of models."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.data.ratings import Queries, Ratings, SparseRows
from harness.data.subset import rows_where
from harness.errors import ModelError
from harness.evaluation import _ranking
from harness.evaluation.ranking import last_queries, nothing_seen, top_items
from harness.evaluation.scoring import Runaway, predict
from harness.evaluation.settings import Ranking
from harness.evaluation.training import Clock
from harness.native import Runtime
from harness.plugin.algorithm import Model, Output
from harness.plugin.metric import Lists, Metric, Outcome
from harness.results.records import Tally

# 4 stars on a scale of 1 to 5.
_RELEVANT_FROM = 0.75
_RUNAWAY_PREDICTION = 1e12
_MOST_VALUES_SORTED = 1 << 17


@dataclass(frozen=True)
class Verdict:
    outcome: Outcome
    #: None where a metric has nothing to measure.
    values: dict[str, float | None]
    tallies: dict[str, Tally]
    #: Spent on predictions and lists, not on metrics.
    seconds: float


@dataclass(frozen=True, eq=False)
class Judge:
    train: Ratings
    test: Ratings
    #: Those that apply.
    metrics: Mapping[str, Metric]
    output: Output
    ranking: Ranking
    runtime: Runtime

    def verdict(self, model: Model) -> Verdict:
        clock = Clock()
        with clock:
            scores = predict(model, self.test.queries, self.runtime)
        depth = max((metric.depth for metric in self.metrics.values()), default=0)
        lists = self._lists(model, depth, clock) if depth else None
        predictions = self._clipped(scores)
        # Every metric reads the same arrays.
        for array in (predictions, scores, *(vars(lists).values() if lists else ())):
            array.flags.writeable = False
        outcome = Outcome(self.train, self.test, predictions, scores, lists, self.runtime)
        return Verdict(outcome, *measure(self.metrics, outcome), clock.seconds)

    def _clipped(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        if self.output == "score":
            return scores
        on_labels = self.output == "probability" or self.train.catalog.feedback == "labels"
        low, high = (0, 1) if on_labels else self.train.scale
        # Clipping would turn the answers of a model that has blown up into a plausible error.
        if (largest := max(scores.max(), -scores.min())) > _RUNAWAY_PREDICTION * max(1, -low, high):
            raise Runaway(f"a prediction is as large as {largest:.3g}")
        return scores.clip(low, high)

    def _lists(self, model: Model, depth: int, clock: Clock) -> Lists:
        queries, seen, n_items = self._queries, self._seen, self.train.n_items
        with clock:
            top = top_items(model, queries, seen, n_items, depth, self.runtime)
        hits, relevant = np.empty(top.shape, np.bool_), np.empty(len(top), np.int64)
        _ranking.find_hits(
            top, queries.users, *self._wanted[:2], *seen[:2], n_items, hits.view(np.uint8), relevant
        )
        return Lists(queries.users, top, hits, relevant)

    @cached_property
    def _queries(self) -> Queries:
        # Also users with no relevant item: leaving them out would tell the model about their test ratings.
        return last_queries(self.train).take(self.test.user_counts > 0)

    @cached_property
    def _seen(self) -> SparseRows:
        if not self.ranking.exclude_seen:
            return nothing_seen(self.train.n_users)
        asked = self.test.user_counts > 0
        # For a learning curve's few users, it is cheaper to drop the others' rows than to sort them.
        if 4 * np.count_nonzero(asked) > len(asked):
            return self.train.by_user(self.runtime)
        return rows_where(self.train, asked[self.train.users], self.runtime).by_user(self.runtime)

    @cached_property
    def _wanted(self) -> SparseRows:
        relevant = self.test.values >= np.float32(self._lowest_relevant())
        return rows_where(self.test, relevant, self.runtime).by_user(self.runtime)

    def _lowest_relevant(self) -> float:
        if self.train.catalog.feedback != "ratings":
            return 1 if self.train.catalog.feedback == "labels" else -math.inf
        if self.ranking.relevance is not None:
            return self.ranking.relevance
        low, high = self.train.catalog.scale or _usual_range(self.train.values)
        return low + _RELEVANT_FROM * (high - low)


def _usual_range(values: NDArray[np.float32]) -> tuple[float, float]:
    """Without the outer hundredths, so that one stray rating cannot make all the others irrelevant."""
    ordered = np.sort(values[:: 1 + len(values) // _MOST_VALUES_SORTED])
    return float(ordered[len(ordered) // 100]), float(ordered[-1 - len(ordered) // 100])


def measure(
    metrics: Mapping[str, Metric], outcome: Outcome
) -> tuple[dict[str, float | None], dict[str, Tally]]:
    """Each metric's value, and the tallies of those that keep one."""
    values: dict[str, float | None] = dict.fromkeys(metrics)
    tallies: dict[str, Tally] = {}
    for name, metric in metrics.items():
        found = metric.measure(outcome)
        if isinstance(found, Tally):
            if not np.shape(found.sums) == np.shape(found.counts) == (outcome.test.n_users,):
                raise ModelError(f"the metric {name} must tally one sum and one count for each user")
            if not found.counts.any():
                continue
            tallies[name] = found
            found = np.float64(found.mean) ** metric.power
        if found is None:
            continue
        if not isinstance(found, float | int | np.number) or not np.isfinite(found):
            raise ModelError(
                f"the metric {name} must give a Tally, a finite number or None, not {found!r:.60}"
            )
        values[name] = float(found)
    return values, tallies
