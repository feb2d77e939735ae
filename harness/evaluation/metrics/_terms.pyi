import numpy as np
from numpy.typing import NDArray

def add_errors(
    users: NDArray[np.int32],
    predictions: NDArray[np.float64],
    values: NDArray[np.float32],
    squared: bool,
    sums: NDArray[np.float64],
) -> None: ...
def count_rivals_below(
    scores: NDArray[np.float64], labels: NDArray[np.uint8], below: NDArray[np.float64]
) -> None: ...
