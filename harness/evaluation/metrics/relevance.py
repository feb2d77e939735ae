"""How well each user's list finds the relevant test items. The definitions are those of trec_eval."""

import numpy as np
from numpy.typing import NDArray

from harness.plugin.metric import Lists, RankingMetric


class Precision(RankingMetric):
    """The relevant items in the list, divided by k."""

    def per_user(self, lists: Lists) -> NDArray[np.float64]:
        return lists.hits.sum(axis=1) / self.k


class Recall(RankingMetric):
    """The share of the user's relevant items that are in the list."""

    def per_user(self, lists: Lists) -> NDArray[np.float64]:
        return lists.hits.sum(axis=1) / lists.relevant


class HitRate(RankingMetric):
    """The share of users whose list has a relevant item."""

    def per_user(self, lists: Lists) -> NDArray[np.bool_]:
        return lists.hits.sum(axis=1) > 0


class MRR(RankingMetric):
    """1 / the rank of the first relevant item, or 0 if the list has none."""

    def per_user(self, lists: Lists) -> NDArray[np.float64]:
        return (lists.hits / lists.ranks).max(axis=1)


class MAP(RankingMetric):
    """The precision at the rank of each relevant item, averaged over them all; 0 for one not in the list."""

    def per_user(self, lists: Lists) -> NDArray[np.float64]:
        precisions = lists.hits.cumsum(axis=1) / lists.ranks
        return (precisions * lists.hits).sum(axis=1) / lists.relevant


class NDCG(RankingMetric):
    """The sum of 1 / log₂(rank + 1) over the list's relevant items, as a share of the best possible sum."""

    def per_user(self, lists: Lists) -> NDArray[np.float64]:
        gains = 1 / np.log2(lists.ranks + 1)
        best = gains.cumsum()[np.minimum(lists.relevant, len(gains)) - 1]
        return (lists.hits * gains).sum(axis=1) / best
