"""How far predicted ratings are from the true ones."""

from typing import ClassVar

import numpy as np

from harness.data.parameters import parameter
from harness.evaluation.metrics import _terms
from harness.evaluation.selection import highest_per_user
from harness.plugin.metric import Metric, Outcome
from harness.results.records import Tally


class RatingError(Metric):
    squared: ClassVar[bool] = False

    k: int | None = parameter(
        None, "Count only each user's k test rows with the highest predictions.", ge=1, lt=2**31
    )

    def measure(self, outcome: Outcome) -> Tally | None:
        test = outcome.test
        low, high = outcome.train.scale
        if low == high and (test.values == low).all():
            return None  # Clipping alone would give any model an error of 0.
        if self.k is not None:
            quotas, names = np.minimum(test.user_counts, self.k), np.arange(len(test), dtype=np.int32)
            outcome = outcome.take(highest_per_user(test, outcome.scores, quotas, names, outcome.runtime))
            test = outcome.test
        predictions, sums = np.ascontiguousarray(outcome.predictions, np.float64), np.zeros(test.n_users)
        # `reshape` refuses a wrong length, which the kernel would not.
        _terms.add_errors(test.users, predictions.reshape(len(test)), test.values, self.squared, sums)
        return Tally(sums, test.user_counts)


class RMSE(RatingError):
    """The root of the mean squared error."""

    squared = True
    power = 0.5


class MAE(RatingError):
    """The mean absolute error."""
