import numpy as np
from numpy.typing import NDArray

CHUNK_BITS: int

def is_sorted_and_distinct(owners: NDArray[np.int32], others: NDArray[np.int32], n_others: int) -> bool: ...
def deal(
    users: NDArray[np.int32],
    items: NDArray[np.int32],
    n_items: int,
    pair_bits: int,
    bucket_bits: int,
    entries: NDArray[np.uint64],
    ends: NDArray[np.int32],
) -> None: ...
def merge(
    entries: NDArray[np.uint64],
    bounds: NDArray[np.int32],
    times: NDArray[np.int64] | None,
    latest: bool,
    mean: bool,
    dropped: NDArray[np.uint8],
    values: NDArray[np.float32] | None,
) -> None: ...
