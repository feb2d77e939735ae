"""The factorization machine's parameters, and what it chooses when they are left alone."""

from collections.abc import Iterable, Iterator
from typing import Literal

import numpy as np

import harness
from harness_plugins.auto import NonNegativeOrAuto, PositiveOrAuto
from harness_plugins.features import Block, Design, FeatureAlgorithm
from harness_plugins.fm.descent import Descent
from harness_plugins.fm.habits import HABITS, LAST_STEP, Loss
from harness_plugins.fm.model import FMModel
from harness_plugins.fm.weights import Settings
from harness_plugins.interactions import lack_of_interactions

_LOSS_FOR: dict[str, Loss] = {"ratings": "squared", "labels": "logistic", "implicit": "bpr"}
_OUTPUT_OF: dict[Loss, harness.Output] = {"squared": "rating", "logistic": "probability", "bpr": "score"}
# Above this, ids have enough rows of their own that the lists of partners add little but time and memory.
_MOST_ROWS_FOR_PARTNERS = 5_000_000
_ITEM_BLOCKS = {"item", "raters"}
# As a multiple of a constant prediction's loss.
_RUNAWAY_LOSS = 100


class FactorizationMachine(FeatureAlgorithm, harness.IterativeAlgorithm):
    """ŷ = w₀ + Σ w_j·x_j + ½ Σ_f [(Σ_j v_jf·x_j)² − Σ_j v_jf²·x_j²]

    Rendle's factorization machine over the chosen feature blocks, for ratings, labels or ranking. Each
    order above two adds the products of that many features, with vectors of its own.
    """

    needs = ()
    requires = ("scipy.sparse", "scipy.special")

    loss: Loss | Literal["auto"] = harness.parameter(
        "auto", "auto is squared for ratings, logistic for labels, and bpr (pairwise) for implicit feedback."
    )
    factors: int = harness.parameter(32, "The length k of each vector. 0 is a linear model.", ge=0, le=4096)
    order: int = harness.parameter(2, "The most features that interact in one term.", ge=2, le=8)
    n_epochs: int = harness.parameter(30, "Passes over the training rows.", ge=1)
    learning_rate: PositiveOrAuto = harness.parameter(
        "auto", "The step γ. auto starts high and falls over the epochs."
    )
    regularization: NonNegativeOrAuto = harness.parameter(
        "auto", "The penalty λ. auto gives each feature its own, larger for those in few rows."
    )
    init_std: NonNegativeOrAuto = harness.parameter(
        "auto", "The standard deviation of the starting factors. auto suits the loss."
    )
    standardize: bool = harness.parameter(
        True, "Measure ratings in standard deviations, so that settings mean the same on every scale."
    )

    def _loss(self, train: harness.Ratings) -> Loss:
        return _LOSS_FOR[train.catalog.feedback] if self.loss == "auto" else self.loss

    def output_for(self, train: harness.Ratings) -> harness.Output:
        return _OUTPUT_OF[self._loss(train)]

    def auto_blocks(self, train: harness.Ratings) -> Iterable[Block]:
        blocks = super().auto_blocks(train)
        # Under BPR the lists of partners would give away which item of a pair is the user's.
        if self._loss(train) == "bpr" or len(train) > _MOST_ROWS_FOR_PARTNERS:
            return blocks
        return (*blocks, "rated_items", "raters")

    def refusal(self, train: harness.Ratings) -> str | None:
        loss, feedback = self._loss(train), train.catalog.feedback
        if loss == "squared" and feedback == "implicit":
            return "the squared loss needs ratings, and the data is implicit feedback. Use `loss: bpr`"
        if loss == "logistic" and feedback != "labels":
            return f"the logistic loss needs labels 0 and 1, and the data's feedback is '{feedback}'"
        if loss == "bpr" and not train.catalog.has_ids:
            return "the bpr loss needs user and item ids, and the data is a plain feature table"
        blocks = self.blocks(train)
        described = "attributes" in blocks and train.catalog.item_features is not None
        if loss == "bpr" and not (described or _ITEM_BLOCKS.intersection(blocks)):
            return "the bpr loss needs a block that tells items apart, such as 'item'"
        return super().refusal(train) or (lack_of_interactions(train) if loss == "bpr" else None)

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[FMModel]:
        loss = self._loss(train)
        habits, blocks = HABITS[loss], self.blocks(train)
        if loss == "bpr" and train.catalog.feedback == "labels":
            train = train.take(train.values > 0)
        init_std = habits.init_std if self.init_std == "auto" else self.init_std
        settings = Settings(loss, self.factors, self.order, self.regularization, init_std, self.standardize)
        descent = Descent(train, Design.of(train, blocks, runtime), settings, runtime)
        if self.learning_rate == "auto":
            steps = habits.first_step * np.linspace(1, LAST_STEP, self.n_epochs)
        else:
            steps = np.full(self.n_epochs, self.learning_rate)
        runaway = _RUNAWAY_LOSS * (train.spread**2 if loss == "squared" else 1)
        for number, step in enumerate(steps, 1):
            mean_loss = descent.epoch(step)
            # The brakes often keep a run finite that has long gone wrong.
            if not mean_loss <= runaway:
                raise harness.ModelError(
                    f"training diverged in epoch {number}: the loss is {mean_loss:.3g}. "
                    "Try a lower learning_rate or init_std."
                )
            yield descent.model(mean_loss)
