"""ALS for implicit feedback (Hu, Koren and Volinsky 2008)."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import sqrt
from typing import Literal

import numpy as np

import harness
from harness_plugins.als.sweeps import AlternatingLeastSquares, Objective, RowPenalty, solve_new_users
from harness_plugins.auto import PositiveOrAuto
from harness_plugins.interactions import interactions, lack_of_interactions
from harness_plugins.svd.model import FactorModel


@dataclass(frozen=True)
class Confidence(harness.Stored):
    """c = 1 + α·log₂(1 + strength), or 1 + α·strength."""

    alpha: float
    logarithmic: bool

    def of(self, rows: harness.Ratings) -> harness.Ratings:
        """The interactions in `rows`, with confidences for values."""
        met = interactions(rows)
        confidences = met.values.copy()
        if self.logarithmic:
            # In double precision, because float32 logarithms differ between processors.
            repeated = confidences != 1
            confidences[repeated] = np.log2(confidences[repeated] + np.float64(1))
        confidences *= self.alpha
        confidences += 1
        return replace(met, values=confidences)


@dataclass(eq=False, kw_only=True)
class ImplicitALSModel(FactorModel):
    """score = q_i·p_u"""

    objective: Objective
    confidence: Confidence

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> "ImplicitALSModel":
        users = solve_new_users(self.confidence.of(rows), self, self.objective, runtime)
        users.factors[users.counts == 0] = self.user_factors.mean(axis=0)
        return replace(self, user_biases=users.biases, user_factors=users.factors, loss=None)


def _automatic_penalty(met: harness.Ratings) -> RowPenalty:
    """Its constants were chosen on validation rows of four public data sets."""
    # The strongest pattern is at least this strong. A larger penalty could bring every score to zero.
    strongest = sqrt(max(met.user_counts.max(), met.item_counts.max()))
    return RowPenalty(constant=min(5, 0.25 * strongest) * met.mean, per_root=0.75 * met.mean)


class ImplicitALS(AlternatingLeastSquares):
    """score = q_i·p_u

    Minimises Σ c(met − score)² + Σ λ_u|p_u|² + Σ λ_i|q_i|² over all pairs. Where a user has met an item,
    met is 1 and the confidence c grows with the strength. Elsewhere met is 0 and c is 1.
    """

    needs = ("ids",)
    output = "score"

    regularization: PositiveOrAuto = harness.parameter(
        "auto",
        "The penalty λ. auto gives each user and item its own, from its count and the mean confidence.",
    )
    alpha: float = harness.parameter(1.0, "How fast the confidence grows with the strength.", ge=0, le=1e6)
    confidence: Literal["log", "linear"] = harness.parameter(
        "log", "log gives c = 1 + α·log₂(1 + strength), linear c = 1 + α·strength. They agree at strength 1."
    )

    def refusal(self, train: harness.Ratings) -> str | None:
        return super().refusal(train) or lack_of_interactions(train)

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[ImplicitALSModel]:
        confidence = Confidence(self.alpha, self.confidence == "log")
        met = confidence.of(train)
        automatic = self.regularization == "auto"
        penalty = _automatic_penalty(met) if automatic else RowPenalty(constant=float(self.regularization))
        objective = Objective(factors=self.factors, penalty=penalty, implicit=True)
        for users, items, loss in self._sweeps(met, objective, self.init_std, runtime):
            # A user with no history is served as the average user. The next sweep starts by undoing this.
            if (cold := users.counts == 0).any():
                users.factors[cold] = users.factors.mean(axis=0)
            yield ImplicitALSModel(
                mean=0.0,
                user_biases=users.biases,
                item_biases=items.biases,
                user_factors=users.factors,
                item_factors=items.factors,
                factors=self.factors,
                loss=loss,
                objective=objective,
                confidence=confidence,
            )
