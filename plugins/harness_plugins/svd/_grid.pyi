import numpy as np
from numpy.typing import NDArray

def number_blocks(
    users: NDArray[np.int32],
    items: NDArray[np.int32],
    strip_of: NDArray[np.int32],
    band_of: NDArray[np.int32],
    n_bands: int,
    blocks: NDArray[np.int32],
) -> None: ...
def shuffle_blocks(
    starts: NDArray[np.int64],
    first_block: int,
    end_block: int,
    users: NDArray[np.int32],
    items: NDArray[np.int32],
    values: NDArray[np.float32],
    seed: int,
) -> None: ...
