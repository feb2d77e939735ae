from typing import Any

import numpy as np
from numpy.typing import NDArray

def top_of_products(
    queries: NDArray[np.float32],
    items: NDArray[np.float32],
    order: NDArray[np.int32],
    users: NDArray[np.int32],
    seen_starts: NDArray[np.int64],
    seen_items: NDArray[np.int32],
    top: NDArray[np.int32],
) -> None: ...
def top_of_scores(
    scores: NDArray[np.floating[Any]],
    users: NDArray[np.int32],
    seen_starts: NDArray[np.int64],
    seen_items: NDArray[np.int32],
    top: NDArray[np.int32],
) -> None: ...
def find_hits(
    top: NDArray[np.int32],
    users: NDArray[np.int32],
    wanted_starts: NDArray[np.int64],
    wanted_items: NDArray[np.int32],
    seen_starts: NDArray[np.int64],
    seen_items: NDArray[np.int32],
    n_items: int,
    hits: NDArray[np.uint8],
    relevant: NDArray[np.int64],
) -> None: ...
