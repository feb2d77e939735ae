import numpy as np
from numpy.typing import NDArray

_Numbers = NDArray[np.int32]

def number_slots(
    users: _Numbers, keys: _Numbers, rows_by_key: _Numbers, n_users: int
) -> tuple[_Numbers, NDArray[np.int64], _Numbers]: ...
def find(
    starts: NDArray[np.int64], keys: _Numbers, users: _Numbers, wanted: _Numbers, slots: _Numbers
) -> None: ...
def count_item_bins(
    items: _Numbers, visits: _Numbers, bin_of_visit: _Numbers, counts: NDArray[np.int64]
) -> None: ...
