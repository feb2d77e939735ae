import numpy as np
from numpy.typing import NDArray

from harness_plugins.als.sweeps import Side

def solve(
    side: Side,
    other_factors: NDArray[np.float32],
    other_biases: NDArray[np.float32],
    shared: NDArray[np.float32] | None,
    steps: int,
    first: int,
    stop: int,
) -> None: ...
def upper_gram(rows: NDArray[np.float32]) -> NDArray[np.float32]: ...
