import numpy as np
from numpy.typing import NDArray

def predict(
    users: NDArray[np.int32],
    items: NDArray[np.int32],
    mean: float,
    user_biases: NDArray[np.float32],
    item_biases: NDArray[np.float32],
    user_factors: NDArray[np.float32],
    item_factors: NDArray[np.float32],
    out: NDArray[np.float32],
) -> None: ...
