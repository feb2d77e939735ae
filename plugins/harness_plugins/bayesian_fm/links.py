"""How a score becomes a prediction. Each link rises with the score, so ranking needs only the score."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.data.columns import check_range
from harness_plugins.bayesian_fm import _predict


@dataclass(frozen=True, eq=False)
class LinearLink(harness.Stored):
    """r̂ = mean + spread · score"""

    mean: float
    spread: float

    def apply(self, scores: NDArray[np.float32], owners: NDArray[np.int32]) -> NDArray[np.float32]:
        return self.mean + self.spread * scores

    def latents(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        return (values - self.mean) / self.spread

    def for_new_users(self, count: int) -> Self:
        return self


@dataclass(frozen=True, eq=False)
class LevelLink(harness.Stored):
    """r̂ = values[0] + Σ_l (values[l + 1] − values[l]) · Φ((score − cuts[owner, l]) / √variances[owner])"""

    values: NDArray[np.float32]
    #: The usual latent value of each level.
    typical: NDArray[np.float32]
    cuts: NDArray[np.float32]
    #: Of the noise, plus that of the score itself where the link is applied to a mean score.
    variances: NDArray[np.float32]

    def __post_init__(self) -> None:
        if self.cuts.shape != (len(self.variances), len(self.values) - 1):
            raise ValueError("each owner needs a variance, and a cut between every two levels")

    def apply(self, scores: NDArray[np.float32], owners: NDArray[np.int32]) -> NDArray[np.float32]:
        check_range("users", owners, len(self.cuts))
        _predict.expect_levels(self.values, self.cuts, owners, self.variances[owners], scores)
        return scores

    def latents(self, values: NDArray[np.float32]) -> NDArray[np.float32]:
        return np.interp(values, self.values, self.typical).astype(np.float32)

    def for_new_users(self, count: int) -> Self:
        cuts, variance = self.cuts.mean(axis=0), self.variances.mean()
        return replace(self, cuts=np.tile(cuts, (count, 1)), variances=np.full(count, variance))
