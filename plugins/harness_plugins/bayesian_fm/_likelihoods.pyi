import numpy as np
from numpy.typing import NDArray

from harness_plugins.bayesian_fm.likelihoods import Ordinal

def draw_ordinal(ordinal: Ordinal, first: int, stop: int, errors: NDArray[np.float32], seed: int) -> None: ...
def set_weights(
    starts: NDArray[np.int64],
    first: int,
    stop: int,
    items: NDArray[np.int32] | None,
    by_user: NDArray[np.float32],
    by_item: NDArray[np.float32],
    errors: NDArray[np.float32],
) -> None: ...
