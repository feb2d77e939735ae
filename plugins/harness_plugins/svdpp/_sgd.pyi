import numpy as np
from numpy.typing import NDArray

from harness_plugins.svd.grid import Route
from harness_plugins.svdpp.descent import Descent

def run_strips(
    descent: Descent, route: Route, reported: NDArray[np.int64], step: float, squares: NDArray[np.float64]
) -> None: ...
