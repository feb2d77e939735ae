import numpy as np
from numpy.typing import NDArray

N_MARKS: int

def mark_repeats(
    starts: NDArray[np.int64],
    items: NDArray[np.int32],
    n_items: int,
    first_user: int,
    marks: NDArray[np.uint8],
) -> None: ...
def marked_rows(
    users: NDArray[np.int32], items: NDArray[np.int32], marks: NDArray[np.uint8], first_row: int
) -> NDArray[np.int32]: ...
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
