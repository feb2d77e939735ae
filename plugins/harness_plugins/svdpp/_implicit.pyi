import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]

def add_loads(
    users: NDArray[np.int32], items: NDArray[np.int32], counts: NDArray[np.int64], loads: NDArray[np.int64]
) -> None: ...
def multiply_by_gram(rows: _Floats, weights: _Floats, direction: _Floats, total: _Floats) -> None: ...
def descend(y: _Floats, pull: _Floats, penalties: _Floats, steps: _Floats) -> None: ...
