import numpy as np
from numpy.typing import NDArray

def any_repeat(starts: NDArray[np.int64], items: NDArray[np.int32], n_items: int) -> bool: ...
def merge(
    starts: NDArray[np.int64],
    items: NDArray[np.int32],
    rows: NDArray[np.int32],
    n_items: int,
    times: NDArray[np.int64] | None,
    latest: bool,
    mean: bool,
    dropped: NDArray[np.uint8],
    values: NDArray[np.float32] | None,
) -> None: ...
