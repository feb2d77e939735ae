import numpy as np
from numpy.typing import NDArray

def copy_marked(
    source: NDArray[np.int32 | np.int64], mask: NDArray[np.uint8], target: NDArray[np.int32 | np.int64]
) -> None: ...
