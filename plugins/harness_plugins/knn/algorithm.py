"""Fitting kNN: the baseline, the residuals, and a short list of neighbours for each item or user."""

from collections import deque
from collections.abc import Iterator
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

import harness
from harness.data.repeats import one_per_pair
from harness_plugins.knn import _similar
from harness_plugins.knn.model import KNNModel, SubjectLists, less_baseline
from harness_plugins.svd.baseline import Baseline

_MOST_CANDIDATES = 1000
# All lists together may hold this many entries, or as many as there are ratings.
_LEAST_ROOM = 1 << 24
_FEWEST_SUBJECTS_PER_TASK = 64
_MOST_TASKS = 512


class KNN(harness.Algorithm):
    """r̂ = b_ui + Σ s_ij·(r_uj − b_uj) / (Σ s_ij + damping), where b_ui = μ + b_u + b_i

    The sums run over the nearest items j with s_ij > 0 that u has rated. s_ij is the correlation of r − b
    over the n users who rated both, times (n − 1) / (n − 1 + shrinkage). By user, the sides change places.
    """

    by: Literal["item", "user"] = harness.parameter("item", "Whether items or users are compared.")
    neighbours: int = harness.parameter(40, "The most neighbours in one prediction.", ge=1, le=10**9)
    shrinkage: float = harness.parameter(100.0, "Weakens similarities that rest on few shared ratings.", ge=0)
    damping: float = harness.parameter(
        0.15, "Keeps a prediction near the baseline when its neighbours are few or weak.", ge=0
    )
    candidates: Annotated[int, Field(ge=1)] | Literal["auto"] = harness.parameter(
        "auto", "How many of its most similar others each item or user keeps. auto keeps up to 1000."
    )

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[KNNModel]:
        train = one_per_pair(train, "mean", runtime)
        (baseline,) = deque(Baseline().epochs(train, runtime), maxlen=1)
        centred = less_baseline(train, baseline)
        by_user, by_item = centred.by_user(runtime), centred.by_item(runtime)
        by_subject, by_witness = (by_item, by_user) if self.by == "item" else (by_user, by_item)
        yield KNNModel(
            by=self.by,
            baseline=baseline,
            nearest=self._nearest(by_subject, by_witness, runtime),
            residuals=SubjectLists(*by_witness),
            neighbours=self.neighbours,
            damping=self.damping,
        )

    def _nearest(
        self, by_subject: harness.SparseRows, by_witness: harness.SparseRows, runtime: harness.Runtime
    ) -> SubjectLists:
        n_subjects = len(by_subject.starts) - 1
        room = max(_LEAST_ROOM, len(by_subject.others)) // n_subjects
        affordable = max(min(room, _MOST_CANDIDATES), self.neighbours)
        limit = min(affordable if self.candidates == "auto" else self.candidates, n_subjects)
        parts = runtime.map_slices(
            lambda run: _similar.nearest(by_subject, by_witness, run.start, run.stop, self.shrinkage, limit),
            n_subjects,
            max(_FEWEST_SUBJECTS_PER_TASK, n_subjects // _MOST_TASKS),
        )
        lengths, neighbours, similarities = map(np.concatenate, zip(*parts, strict=True))
        return SubjectLists(np.concatenate(([0], lengths.cumsum())), neighbours, similarities)
