import numpy as np
from numpy.typing import NDArray

def sum_residuals(
    owners: NDArray[np.int32],
    others: NDArray[np.int32],
    values: NDArray[np.float32],
    mean: float,
    other_biases: NDArray[np.float32],
    sums: NDArray[np.float64],
) -> float: ...
