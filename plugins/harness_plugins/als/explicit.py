"""ALS for explicit ratings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import log2, sqrt
from typing import Literal

import harness
from harness_plugins.als.sweeps import AlternatingLeastSquares, Objective, RowPenalty, solve_new_users
from harness_plugins.auto import PositiveOrAuto
from harness_plugins.svd.model import FactorModel


@dataclass(eq=False, kw_only=True)
class ALSModel(FactorModel):
    """r̂ = μ + b_u + b_i + q_i·p_u"""

    objective: Objective

    def fold_in(self, rows: harness.Ratings, runtime: harness.Runtime) -> "ALSModel":
        users = solve_new_users(rows, self, self.objective, runtime)
        return replace(self, user_biases=users.biases, user_factors=users.factors, loss=None)


def _automatic_objective(train: harness.Ratings, factors: int) -> Objective:
    """Its constants were chosen on validation rows of five public data sets and a synthetic one."""
    unit = train.spread
    return Objective(
        factors=factors,
        # Noise grows with the root of the count, and this much penalty keeps factors from fitting it.
        penalty=RowPenalty(constant=2 * unit, per_root=0.8 * unit, per_rating=0.015 * unit),
        # In rich data the strongest factors stand far above the noise, and that penalty only shrinks them.
        relief=min(max(0.25 * log2(train.density / 30), 0.0), 0.4),
        bias_penalty=RowPenalty(constant=2),
        mean=train.mean,
    )


class ALS(AlternatingLeastSquares):
    """r̂ = μ + b_u + b_i + q_i·p_u

    Minimises Σ e² + Σ λ_u(|p_u|² + b_u²) + Σ λ_i(|q_i|² + b_i²), for the users and the items in turn.
    """

    regularization: PositiveOrAuto = harness.parameter(
        "auto",
        "The penalty λ. auto gives each user and item its own, from its count and the ratings' spread.",
    )
    penalty: Literal["count", "plain"] = harness.parameter(
        "count", "With a number for λ: count multiplies it by each user's or item's ratings, plain does not."
    )
    biases: bool = harness.parameter(True, "Learn b_u and b_i.")

    def _objective(self, train: harness.Ratings) -> Objective:
        if self.regularization == "auto":
            objective = _automatic_objective(train, self.factors)
        else:
            count = self.penalty == "count"
            same = (
                RowPenalty(per_rating=self.regularization)
                if count
                else RowPenalty(constant=self.regularization)
            )
            objective = Objective(factors=self.factors, penalty=same, bias_penalty=same, mean=train.mean)
        return objective if self.biases else replace(objective, bias_penalty=None)

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[ALSModel]:
        objective = self._objective(train)
        for users, items, loss in self._sweeps(train, objective, self.init_std * sqrt(train.spread), runtime):
            yield ALSModel(
                mean=train.mean,
                user_biases=users.biases,
                item_biases=items.biases,
                user_factors=users.factors,
                item_factors=items.factors,
                factors=self.factors,
                loss=loss,
                objective=objective,
            )
