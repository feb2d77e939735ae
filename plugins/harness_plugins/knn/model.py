"""A fitted kNN model.

One code serves both directions. Subjects are what is compared: items if `by` is item. Witnesses are the other
side, whose ratings show how alike two subjects are.
"""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

import harness
from harness.data.columns import check_range, check_starts, freeze_columns
from harness.data.repeats import one_per_pair
from harness_plugins.knn import _votes
from harness_plugins.svd.model import FactorModel


@dataclass(frozen=True, eq=False)
class SubjectLists(harness.Stored):
    """Row r names some subjects, each with a value, at `starts[r]:starts[r + 1]`."""

    starts: NDArray[np.int64]
    others: NDArray[np.int32]
    values: NDArray[np.float32]

    def __post_init__(self) -> None:
        freeze_columns(self, starts=np.int64, others=np.int32, values=np.float32)
        check_starts(self.starts, len(self.others))
        if len(self.values) != len(self.others):
            raise ValueError("each entry needs a value")

    def __len__(self) -> int:
        return len(self.starts) - 1


def less_baseline(rows: harness.Ratings, baseline: FactorModel) -> harness.Ratings:
    return replace(rows, values=rows.values - baseline.predict(rows.queries))


@dataclass(eq=False, kw_only=True)
class KNNModel(harness.Model):
    """r̂ = baseline + Σ s·residual / (Σ s + damping)"""

    thread_safe = True

    by: Literal["item", "user"]
    baseline: FactorModel
    #: For each subject, others by falling similarity.
    nearest: SubjectLists
    #: For each witness, its ratings less the baseline.
    residuals: SubjectLists
    neighbours: int
    damping: float

    def __post_init__(self) -> None:
        # The kernels index by all of these without checking.
        if not (isinstance(self.nearest, SubjectLists) and isinstance(self.residuals, SubjectLists)):
            raise TypeError("neighbours and residuals must be lists of subjects")
        sizes = len(self.baseline.item_biases), len(self.baseline.user_biases)
        if (len(self.nearest), len(self.residuals)) != (sizes if self.by == "item" else sizes[::-1]):
            raise ValueError("each user and each item needs a list")
        if self.neighbours < 1:
            raise ValueError("a prediction needs at least one neighbour")
        check_range("neighbours", self.nearest.others, len(self.nearest))
        check_range("rated subjects", self.residuals.others, len(self.nearest))

    def predict(self, queries: harness.Queries) -> NDArray[np.float32]:
        users, items = queries.users, queries.items
        subjects, witnesses = (items, users) if self.by == "item" else (users, items)
        check_range("queries", subjects, len(self.nearest))
        check_range("queries", witnesses, len(self.residuals))
        votes = _votes.for_pairs(self, subjects, witnesses, np.argsort(witnesses))
        return self.baseline.predict(queries) + votes

    def score_items(self, queries: harness.Queries) -> NDArray[np.float32]:
        users, baseline = queries.users, self.baseline
        check_range("users", users, len(baseline.user_biases))
        items = np.arange(len(baseline.item_biases), dtype=np.int32)
        scores = np.float32(baseline.mean) + baseline.user_biases[users, None] + baseline.item_biases
        if self.by == "item":
            return scores + _votes.for_all_pairs(self, items, users).T
        return scores + _votes.for_all_pairs(self, users, items)

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> "KNNModel | None":
        """By item, a new user needs only a bias and residuals. By user there is no way."""
        if self.by == "user":
            return None
        rows = one_per_pair(rows, "mean", runtime)
        baseline = self.baseline.fold_in(rows, runtime)
        residuals = SubjectLists(*less_baseline(rows, baseline).by_user(runtime))
        return replace(self, baseline=baseline, residuals=residuals)
