from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from harness_plugins.fm.descent import Descent

SCRATCH_PROFILES: int

class Phase(IntEnum):
    VISIT = ...
    STEP_ITEMS = ...
    STEP_SHARED = ...
    SUM_ITEMS = ...
    SUM_USERS = ...

class Kernel:
    def __init__(self, descent: Descent) -> None: ...
    def run(
        self,
        tasks: NDArray[np.int64],
        step: float,
        seed: int,
        turns: NDArray[np.int64],
        losses: NDArray[np.float64],
    ) -> None: ...
