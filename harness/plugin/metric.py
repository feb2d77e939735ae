"""Metrics, and what they are shown."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from harness.data.parameters import Plugin
from harness.data.ratings import Ratings
from harness.plugin.algorithm import Output
from harness.results.records import Tally


@dataclass(frozen=True, eq=False)
class Outcome:
    """What a model said about one fold's test rows."""

    train: Ratings
    test: Ratings
    #: One for each test row. Ratings are clipped to the scale.
    predictions: NDArray[np.float64]

    def mean_over_rows(self, terms: NDArray[Any]) -> Tally:
        """The mean of one term per test row, kept by user so that reports can give intervals."""
        return Tally(np.bincount(self.test.users, terms, self.test.n_users), self.test.user_counts)


class Metric(Plugin):
    higher_is_better: ClassVar[bool] = False
    #: The metric is the mean of its tally, raised to this power.
    power: ClassVar[float] = 1.0

    def applies(self, output: Output, train: Ratings) -> bool:
        """Whether the metric means anything for this output on such data. If not, it is left blank."""
        return output != "score" and train.catalog.feedback != "implicit"

    @abstractmethod
    def measure(self, outcome: Outcome) -> Tally | float:
        """A tally gets confidence intervals and paired tests. A plain number does not."""
