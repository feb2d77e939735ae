import numpy as np
from numpy.typing import NDArray

from harness_datasets.netflix_like.world import World

def substream(seed: int, number: int) -> int: ...
def normals(seed: int, count: int) -> NDArray[np.float64]: ...
def rate(
    world: World,
    first_user: int,
    end_user: int,
    users: NDArray[np.int32],
    films: NDArray[np.int32],
    scores: NDArray[np.float32],
    times: NDArray[np.int64],
) -> None: ...
