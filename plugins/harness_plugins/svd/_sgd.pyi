import numpy as np
from numpy.typing import NDArray

from harness_plugins.svd.grid import Grid, Route
from harness_plugins.svd.sgd import Side

def run_strips(
    grid: Grid,
    route: Route,
    user: Side,
    item: Side,
    mean: float,
    factor_step: float,
    bias_step: float,
    squares: NDArray[np.float64],
) -> None: ...
