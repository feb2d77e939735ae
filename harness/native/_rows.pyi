import numpy as np
from numpy.typing import NDArray

def fill_uniform(
    rows: NDArray[np.float32],
    counts: NDArray[np.int64],
    length: int,
    mean: float,
    std: float,
    seed: int,
    first_row: int,
) -> None: ...
