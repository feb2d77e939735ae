import numpy as np
from numpy.typing import NDArray

def add_similarities(
    lists: NDArray[np.int32],
    place_starts: NDArray[np.int64],
    places: NDArray[np.int64],
    rater_starts: NDArray[np.int64],
    raters: NDArray[np.int32],
    n_users: int,
    first_item: int,
    stop_item: int,
    similarities: NDArray[np.float64],
) -> None: ...
