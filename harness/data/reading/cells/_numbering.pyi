import numpy as np
from numpy.typing import NDArray

class TextNumbers:
    def texts(self) -> tuple[NDArray[np.uint8], NDArray[np.int64]]: ...
    def number(
        self, text: NDArray[np.uint8], starts: NDArray[np.int32], numbers: NDArray[np.int32]
    ) -> None: ...
    def number_coded(
        self,
        text: NDArray[np.uint8],
        starts: NDArray[np.int32],
        codes: NDArray[np.int32],
        known: NDArray[np.int32],
        numbers: NDArray[np.int32],
    ) -> None: ...
    def number_integers(self, values: NDArray[np.int64], numbers: NDArray[np.int32]) -> None: ...
