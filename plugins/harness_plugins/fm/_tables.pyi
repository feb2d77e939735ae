import numpy as np
from numpy.typing import NDArray

import harness

def add_usage(
    features: harness.Features, repeats: NDArray[np.int64], start: int, stop: int, usage: NDArray[np.float64]
) -> None: ...
def extend_profiles(
    features: harness.Features,
    order: int,
    weights: NDArray[np.float32],
    factors: NDArray[np.float32],
    profiles: NDArray[np.float32],
    biases: NDArray[np.float32],
) -> None: ...
