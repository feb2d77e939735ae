import numpy as np
from numpy.typing import NDArray

import harness
from harness_plugins.bayesian_fm.model import PosteriorMean

def score(
    model: PosteriorMean,
    first: int,
    shares: NDArray[np.float32],
    queries: harness.Queries,
    table: harness.Features,
    scores: NDArray[np.float32],
) -> None: ...
def expect_levels(
    values: NDArray[np.float32],
    cuts: NDArray[np.float32],
    owners: NDArray[np.int32],
    variances: NDArray[np.float32],
    scores: NDArray[np.float32],
) -> None: ...
