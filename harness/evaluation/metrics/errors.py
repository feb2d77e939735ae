"""How far predicted ratings are from the true ones."""

from abc import abstractmethod

import numpy as np
from numpy.typing import NDArray

from harness.data.parameters import parameter
from harness.evaluation.selection import highest_per_user
from harness.plugin.metric import Metric, Outcome
from harness.results.records import Tally


class RatingError(Metric):
    k: int | None = parameter(
        None, "Count only each user's k test rows with the highest predictions.", ge=1, lt=2**31
    )

    @abstractmethod
    def penalty(self, errors: NDArray[np.float64]) -> NDArray[np.float64]: ...

    def measure(self, outcome: Outcome) -> Tally | None:
        test = outcome.test
        low, high = outcome.train.scale
        if low == high and (test.values == low).all():
            return None  # Clipping alone would give any model an error of 0.
        if self.k is not None:
            quotas, names = np.minimum(test.user_counts, self.k), np.arange(len(test), dtype=np.int32)
            outcome = outcome.take(highest_per_user(test, outcome.scores, quotas, names, outcome.runtime))
        return outcome.mean_over_rows(self.penalty(outcome.predictions - outcome.test.values))


class RMSE(RatingError):
    """The root of the mean squared error."""

    power = 0.5

    def penalty(self, errors: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.square(errors)


class MAE(RatingError):
    """The mean absolute error."""

    def penalty(self, errors: NDArray[np.float64]) -> NDArray[np.float64]:
        return np.abs(errors)
