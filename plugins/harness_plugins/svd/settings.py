"""The parameters that the SVD and SVD++ families share."""

from math import inf

import numpy as np
from numpy.typing import NDArray

import harness
from harness_plugins.auto import NonNegativeOrAuto, PositiveOrAuto

_LARGEST_ERROR = 5


class SGD(harness.IterativeAlgorithm):
    """Factors fitted by stochastic gradient descent."""

    factors: int = harness.parameter(64, "The length k of each vector.", ge=0, le=4096)
    n_epochs: int = harness.parameter(40, "Passes over the training rows.", ge=1)
    learning_rate: PositiveOrAuto = harness.parameter(
        "auto", "The step γ. auto starts high and falls over the epochs."
    )
    regularization: NonNegativeOrAuto = harness.parameter(
        "auto", "The penalty λ. auto gives each user and item its own, larger for those with few ratings."
    )
    init_std: NonNegativeOrAuto = harness.parameter(
        "auto", "The standard deviation of the starting factors. auto is 0.1 / √k."
    )
    standardize: bool = harness.parameter(
        True, "Measure ratings in standard deviations, so that settings mean the same on every scale."
    )

    def _steps(self, first: float, last: float) -> NDArray[np.float64]:
        """Each epoch's γ, where auto falls from `first` to `last`."""
        if self.learning_rate == "auto":
            return np.linspace(first, last, self.n_epochs)
        return np.full(self.n_epochs, self.learning_rate)

    def _largest_error(self, train: harness.Ratings) -> float:
        """A step takes any larger error to be this large, or one far outlier would make auto diverge."""
        return _LARGEST_ERROR * train.spread if self.learning_rate == "auto" else inf
