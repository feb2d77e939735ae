"""Metrics, and what they are shown."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from harness.data.columns import Rows
from harness.data.parameters import Plugin, parameter
from harness.data.ratings import Ratings
from harness.native import Runtime
from harness.plugin.algorithm import Output
from harness.results.records import Tally


@dataclass(frozen=True, eq=False)
class Lists:
    """Recommendations from the whole catalogue: a row for each user, and a column for each place."""

    users: NDArray[np.int32]
    #: Best first. -1 fills the places of a user who has run out of candidates.
    items: NDArray[np.int32]
    #: Whether each item is one of the user's relevant test items.
    hits: NDArray[np.bool_]
    #: How many relevant test items each user has among the candidates, listed or not.
    relevant: NDArray[np.int64]

    @property
    def ranks(self) -> NDArray[np.int64]:
        """1, 2, 3 and so on, for the columns. There are fewer than k if the catalogue is smaller."""
        return np.arange(1, self.items.shape[1] + 1)

    def top(self, k: int) -> Self:
        return replace(self, items=self.items[:, :k], hits=self.hits[:, :k])

    def take(self, rows: Rows) -> Self:
        return type(self)(self.users[rows], self.items[rows], self.hits[rows], self.relevant[rows])


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a model said about one fold's test rows."""

    train: Ratings
    test: Ratings
    #: One for each test row. Ratings are clipped to the scale, and probabilities to 0 and 1.
    predictions: NDArray[np.float64]
    #: The predictions before clipping. Order things by these.
    scores: NDArray[np.float64]
    #: For every user who has test rows, if some metric has a `depth`.
    lists: Lists | None = None
    runtime: Runtime = field(default_factory=Runtime)

    def top(self, k: int) -> Lists:
        """The first k places of each list."""
        if self.lists is None:
            raise TypeError("a metric that reads lists must give its `depth`, as harness.ListMetric does")
        return self.lists.top(k)

    def take(self, rows: Rows) -> Self:
        """The outcome on some of the test rows, without lists."""
        test, predictions, scores = self.test.take(rows), self.predictions[rows], self.scores[rows]
        return replace(self, test=test, predictions=predictions, scores=scores, lists=None)

    def mean_over_rows(self, terms: NDArray[Any]) -> Tally:
        """The mean of one term per test row, kept by user so that reports can give intervals."""
        return Tally(self._sums(self.test.users, terms), self.test.user_counts)

    def mean_over_users(self, users: NDArray[np.int32], terms: NDArray[Any]) -> Tally:
        """The mean of one term for each of these users."""
        return Tally(self._sums(users, terms), np.bincount(users, minlength=self.test.n_users))

    def _sums(self, users: NDArray[np.int32], terms: NDArray[Any]) -> NDArray[np.float64]:
        return np.asarray(np.bincount(users, terms, self.test.n_users), np.float64)


class Metric(Plugin):
    higher_is_better: ClassVar[bool] = False
    #: The metric is the mean of its tally, raised to this power.
    power: ClassVar[float] = 1.0

    @property
    def depth(self) -> int:
        """How many places of each user's list the metric reads. If no metric reads any, none is made."""
        return 0

    def applies(self, output: Output, train: Ratings) -> bool:
        """Whether the metric means anything for this output on such data. If not, it is left blank."""
        feedback = train.catalog.feedback
        return output != "score" if feedback == "labels" else (output, feedback) == ("rating", "ratings")

    @abstractmethod
    def measure(self, outcome: Outcome) -> Tally | float | None:
        """A tally gets confidence intervals and paired tests. A plain number does not. None is a blank."""


class ListMetric(Metric):
    """A metric of `outcome.top(self.k)`. It applies to any model, on any data with users and items."""

    higher_is_better = True

    k: int = parameter(10, "The length of each user's list.", ge=1, lt=2**31)

    @property
    def depth(self) -> int:
        return self.k

    def applies(self, output: Output, train: Ratings) -> bool:
        return train.catalog.has_ids


class RankingMetric(ListMetric):
    """The mean of `per_user`, over the users who have a relevant test item."""

    @abstractmethod
    def per_user(self, lists: Lists) -> NDArray[Any]:
        """One number for each row of `lists`, which are cut to k places."""

    def measure(self, outcome: Outcome) -> Tally:
        lists = outcome.top(self.k)
        lists = lists.take(lists.relevant > 0)
        return outcome.mean_over_users(lists.users, self.per_user(lists))
