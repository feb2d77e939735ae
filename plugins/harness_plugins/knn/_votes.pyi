import numpy as np
from numpy.typing import NDArray

from harness_plugins.knn.model import KNNModel

def for_pairs(
    model: KNNModel, subjects: NDArray[np.int32], witnesses: NDArray[np.int32], order: NDArray[np.int64]
) -> NDArray[np.float32]: ...
def for_all_pairs(
    model: KNNModel, subjects: NDArray[np.int32], witnesses: NDArray[np.int32]
) -> NDArray[np.float32]: ...
