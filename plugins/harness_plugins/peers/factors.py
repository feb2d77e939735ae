"""Another library's factors, laid out for the built-in scoring kernel."""

import numpy as np
from numpy.typing import NDArray

from harness.native import padded_rows


def padded_copy(
    factors: NDArray[np.float32], trained: NDArray[np.bool_] | None = None
) -> NDArray[np.float32]:
    """Rows that are not `trained` become zeros, whatever start the library left in them."""
    rows = padded_rows(*factors.shape)
    np.copyto(rows[:, : factors.shape[1]], factors, where=True if trained is None else trained[:, None])
    return rows
