from typing import Any

import numpy as np
from numpy.typing import NDArray

def count(keys: NDArray[np.int32], counts: NDArray[np.int64]) -> None: ...
def scatter(
    keys: NDArray[np.int32], cursors: NDArray[np.int64], source: NDArray[Any], target: NDArray[Any]
) -> None: ...
