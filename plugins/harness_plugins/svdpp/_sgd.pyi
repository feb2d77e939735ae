import numpy as np
from numpy.typing import NDArray

from harness_plugins.svd.grid import Grid, Route
from harness_plugins.svdpp.descent import Descent

def run_strips(descent: Descent, step: float, route: Route) -> None: ...
def add_pulls(
    grid: Grid, first_band: int, end_band: int, by_user: NDArray[np.float32], by_item: NDArray[np.float32]
) -> None: ...
