import numpy as np
from numpy.typing import NDArray

from harness_plugins.bayesian_fm.blocks import Block
from harness_plugins.bayesian_fm.layout import Entries

def draw_vectors(
    block: Block,
    members: NDArray[np.int32],
    errors: NDArray[np.float32],
    sums: NDArray[np.float32] | None,
    designs: NDArray[np.float32] | None,
    overshoot: float,
    seed: int,
) -> None: ...
def number_waves(entries: Entries, latest: NDArray[np.int32], waves: NDArray[np.int32]) -> None: ...
