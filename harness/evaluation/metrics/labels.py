"""How well predictions tell the label 1 from the label 0."""

import numpy as np

from harness.data.ratings import Ratings
from harness.evaluation.metrics import _terms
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
        order = np.argsort(outcome.scores)
        labels, below = positive[order], np.empty(len(order))
        _terms.count_rivals_below(np.asarray(outcome.scores, np.float64)[order], labels.view(np.uint8), below)
        ones = np.count_nonzero(labels)
        zeros = len(labels) - ones
        auc = below.sum(where=labels) / (ones * zeros)
        # Each row's influence (DeLong): the terms average to the AUC, and their spread gives its error.
        terms = np.empty(len(order))
        terms[order] = auc + np.where(
            labels, (below / zeros - auc) / share, (1 - auc - below / ones) / (1 - share)
        )
        return outcome.mean_over_rows(terms)
