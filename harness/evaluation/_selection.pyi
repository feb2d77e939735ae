import numpy as np
from numpy.typing import NDArray

def draw(
    among: NDArray[np.uint8], available: int, wanted: int, seed: int, number: int, chosen: NDArray[np.uint8]
) -> None: ...
def mark_highest(
    users: NDArray[np.int32],
    keys: NDArray[np.int64] | NDArray[np.float64],
    names: NDArray[np.int32],
    starts: NDArray[np.int64],
    first_user: int,
    chosen: NDArray[np.uint8],
) -> None: ...
def find_last(users: NDArray[np.int32], times: NDArray[np.int64] | None, last: NDArray[np.int64]) -> None: ...
