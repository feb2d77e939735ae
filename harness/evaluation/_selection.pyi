import numpy as np
from numpy.typing import NDArray

BAR_BYTES: int

def draw(
    among: NDArray[np.uint8], available: int, wanted: int, seed: int, number: int, chosen: NDArray[np.uint8]
) -> None: ...
def find_bars(
    starts: NDArray[np.int64],
    keys: NDArray[np.int64 | np.float64],
    names: NDArray[np.int32],
    quotas: NDArray[np.int64],
    first_user: int,
    stop_user: int,
    most: int,
    bars: NDArray[np.uint8],
) -> None: ...
def mark_from_bars(
    users: NDArray[np.int32],
    keys: NDArray[np.int64 | np.float64],
    names: NDArray[np.int32],
    bars: NDArray[np.uint8],
    chosen: NDArray[np.uint8],
) -> None: ...
def find_last(users: NDArray[np.int32], times: NDArray[np.int64] | None, last: NDArray[np.int64]) -> None: ...
