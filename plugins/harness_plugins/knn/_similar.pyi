import numpy as np
from numpy.typing import NDArray

from harness import SparseRows

def nearest(
    by_subject: SparseRows, by_witness: SparseRows, first: int, stop: int, shrinkage: float, limit: int
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.float32]]: ...
