import numpy as np
from numpy.typing import NDArray

from harness_plugins.bayesian_fm.sessions import RunBiases, SessionBiases

def draw_biases(
    runs: RunBiases, first: int, stop: int, errors: NDArray[np.float32], overshoot: float, seed: int
) -> None: ...
def add_biases(
    sessions: SessionBiases,
    users: NDArray[np.int32],
    query_periods: NDArray[np.int64],
    scores: NDArray[np.float32],
) -> None: ...
