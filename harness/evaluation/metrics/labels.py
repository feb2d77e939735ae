"""How well predictions tell the label 1 from the label 0."""

import numpy as np
from numpy.typing import NDArray

from harness.data.ratings import Ratings
from harness.plugin.algorithm import Output
from harness.plugin.metric import Metric, Outcome
from harness.results.records import Tally

_LEAST_PROBABILITY = np.finfo(np.float64).eps


class Accuracy(Metric):
    """The share of labels predicted rightly, reading a prediction above 0.5 as the label 1."""

    higher_is_better = True

    def applies(self, output: Output, train: Ratings) -> bool:
        return train.catalog.feedback == "labels" and output != "score"

    def measure(self, outcome: Outcome) -> Tally:
        return outcome.mean_over_rows((outcome.predictions > 0.5) == (outcome.test.values > 0))


class LogLoss(Metric):
    """The mean of −ln(the probability given to the true label)."""

    def applies(self, output: Output, train: Ratings) -> bool:
        return train.catalog.feedback == "labels" and output == "probability"

    def measure(self, outcome: Outcome) -> Tally:
        given = np.where(outcome.test.values > 0, outcome.predictions, 1 - outcome.predictions)
        return outcome.mean_over_rows(-np.log(np.maximum(given, _LEAST_PROBABILITY)))


class AUC(Metric):
    """The chance that a row labelled 1 scores above a row labelled 0, with a tie as half."""

    higher_is_better = True

    def applies(self, output: Output, train: Ratings) -> bool:
        return train.catalog.feedback == "labels"

    def measure(self, outcome: Outcome) -> Tally | None:
        positive = outcome.test.values > 0
        share = positive.mean()
        if share in (0, 1):
            return None
        ones, zeros = outcome.scores[positive], outcome.scores[~positive]
        wins = _share_below(ones, zeros)
        auc = wins.mean()
        # Each row's influence (DeLong): the terms average to the AUC, and their spread gives its error.
        terms = np.empty(len(positive))
        terms[positive] = auc + (wins - auc) / share
        terms[~positive] = auc + (1 - _share_below(zeros, ones) - auc) / (1 - share)
        return outcome.mean_over_rows(terms)


def _share_below(scores: NDArray[np.float64], others: NDArray[np.float64]) -> NDArray[np.float64]:
    others = np.sort(others)
    return (others.searchsorted(scores, "left") + others.searchsorted(scores, "right")) / (2 * len(others))
