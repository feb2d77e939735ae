"""What `auto` settings stand for, and how large the steps are that many rows take together.

The figures were chosen on validation rows of public rating sets and feature tables.
"""

from typing import Literal, NamedTuple

Loss = Literal["squared", "logistic", "bpr"]

#: A feature is an id, stands beside ids, or has to do the work of ids, as in a plain table.
Role = Literal["user", "item", "beside", "alone"]


class Penalty(NamedTuple):
    """Over all its rows, a feature with Σx² = s pays weight·w² + (least + root·√s + linear·s)·‖v‖²."""

    weight: float
    least: float
    root: float
    linear: float


class Habits(NamedTuple):
    first_step: float
    init_std: float
    #: The largest second derivative of a row's loss with respect to its score.
    curvature: float
    ids: Penalty
    beside: Penalty
    alone: Penalty

    def penalty(self, role: Role) -> Penalty:
        return {"beside": self.beside, "alone": self.alone}.get(role, self.ids)


HABITS: dict[Loss, Habits] = {
    "squared": Habits(
        first_step=0.03,
        init_std=0.02,
        curvature=1,
        ids=Penalty(2, 1.4, 0.33, 0.027),
        beside=Penalty(8, 0, 2.5, 0.03),
        alone=Penalty(2.5, 0, 0.6, 0.02),
    ),
    "logistic": Habits(
        first_step=0.15,
        init_std=0.1,
        curvature=0.25,
        ids=Penalty(2.5, 0, 0.75, 0.01),
        beside=Penalty(8, 0, 2.5, 0.03),
        alone=Penalty(2.5, 0, 0.25, 0.02),
    ),
    "bpr": Habits(
        first_step=0.2,
        init_std=0.02,
        curvature=0.25,
        ids=Penalty(1, 0, 0.05, 0.01),
        beside=Penalty(1, 0, 0.5, 0.01),
        alone=Penalty(1, 0, 0.05, 0.01),
    ),
}
#: The last epoch's step as a share of the first's.
LAST_STEP = 0.06


class Brakes(NamedTuple):
    """For the weight and for the factors. `shortened` in state.pxd applies them."""

    curvature: tuple[float, float]
    damping: tuple[float, float]
    #: Gradients no larger than noise of this variance add no damping, which keeps ids close to plain SGD.
    allowance: float = 0


BRAKES: dict[Role, Brakes] = {
    "user": Brakes((5, 0.05), (0, 0)),
    "item": Brakes((4, 0.1), (0, 0.025), allowance=2),
    "beside": Brakes((2, 0.2), (0.02, 0.07)),
    "alone": Brakes((1.5, 0.1), (0.005, 0.02)),
}
#: The intercept is in every row, and shares every common error with the other weights.
INTERCEPT_CURVATURE = 4
