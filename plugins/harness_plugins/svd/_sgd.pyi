from harness_plugins.svd.grid import Grid, Route
from harness_plugins.svd.sgd import Side

def run_strips(
    grid: Grid,
    user: Side,
    item: Side,
    factor_step: float,
    bias_step: float,
    largest_error: float,
    route: Route,
) -> None: ...
