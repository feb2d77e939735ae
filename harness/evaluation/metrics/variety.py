"""What the lists hold, right or wrong: how much of the catalogue, how little known, how varied."""

import numpy as np

from harness.data.ratings import Ratings
from harness.data.repeats import one_per_pair
from harness.evaluation.metrics import _variety
from harness.native import group_by
from harness.plugin.metric import ListMetric, Outcome
from harness.results.records import Tally

_ITEMS_PER_TASK = 256


class Coverage(ListMetric):
    """The share of the catalogue that is in at least one user's list."""

    def measure(self, outcome: Outcome) -> float:
        items = outcome.top(self.k).items
        return np.count_nonzero(np.bincount(items[items >= 0])) / outcome.train.n_items


class Novelty(ListMetric):
    """The mean of −log₂(the share of training users who rated the item), in bits."""

    def measure(self, outcome: Outcome) -> Tally:
        lists, pairs = outcome.top(self.k), _distinct_pairs(outcome)
        # An item that nobody rated counts as rated once.
        bits = np.log2(np.count_nonzero(pairs.user_counts) / np.maximum(pairs.item_counts, 1))
        lists = lists.take(lists.items[:, 0] >= 0)
        return outcome.mean_over_users(lists.users, bits[lists.items].mean(axis=1, where=lists.items >= 0))


class Diversity(ListMetric):
    """1 − the mean cosine similarity of the pairs of items in a list, going by who rated them in training."""

    def measure(self, outcome: Outcome) -> Tally:
        lists, runtime = outcome.top(self.k), outcome.runtime
        lengths = (lists.items >= 0).sum(axis=1)
        lists, lengths = lists.take(lengths > 1), lengths[lengths > 1]
        raters = _distinct_pairs(outcome).by_item(runtime)
        places = np.flatnonzero(lists.items >= 0)
        starts, (places,) = group_by(lists.items.ravel()[places], outcome.train.n_items, [places], runtime)
        similarities = np.zeros(lists.items.shape)
        runtime.map_slices(
            lambda run: _variety.add_similarities(
                lists.items,
                starts,
                places,
                raters.starts,
                raters.others,
                outcome.train.n_users,
                run.start,
                run.stop,
                similarities,
            ),
            outcome.train.n_items,
            max(_ITEMS_PER_TASK, outcome.train.n_items // 64),
        )
        n_pairs = lengths * (lengths - 1) / 2
        return outcome.mean_over_users(lists.users, 1 - similarities.sum(axis=1) / n_pairs)


def _distinct_pairs(outcome: Outcome) -> Ratings:
    return one_per_pair(outcome.train, "first", outcome.runtime)
