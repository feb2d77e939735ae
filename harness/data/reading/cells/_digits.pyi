from typing import Any

import numpy as np
from numpy.typing import NDArray

def parse(text: NDArray[np.uint8], starts: NDArray[np.int32], values: NDArray[Any]) -> bool: ...
def parse_times(text: NDArray[np.uint8], starts: NDArray[np.int32], times: NDArray[np.int64]) -> bool: ...
