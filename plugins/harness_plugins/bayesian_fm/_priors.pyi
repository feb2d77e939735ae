import numpy as np
from numpy.typing import NDArray

from harness_plugins.bayesian_fm.priors import Predictors

def draw_weights(
    predictors: Predictors,
    deviations: NDArray[np.float32],
    precision: NDArray[np.float32],
    weights: NDArray[np.float32],
    weight_precisions: NDArray[np.float32],
    overshoot: float,
    seed: int,
) -> None: ...
def sum_squares(rows: NDArray[np.float32], groups: NDArray[np.int32], sums: NDArray[np.float64]) -> None: ...
def sum_squared_amounts(
    starts: NDArray[np.int64], amounts: NDArray[np.float32], squares: NDArray[np.float32]
) -> None: ...
