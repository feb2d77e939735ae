"""The Netflix Prize probe: pairs to test on, whose ratings are among the training files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from harness.data.reading.cells.numbering import id_numbers
from harness.data.reading.formats.prize import open_prize
from harness.data.reading.log import Log
from harness.native import Runtime

_ROWS_PER_PASS = 1 << 18


def with_probe(log: Log, path: Path, encoding: str, runtime: Runtime) -> Log:
    rows = log.rows
    items, users = open_prize(path, encoding, is_probe=True).whole([0, 1], runtime)
    users, items = id_numbers(rows.catalog.user_ids, users), id_numbers(rows.catalog.item_ids, items)

    def keys(users: NDArray[np.int32], items: NDArray[np.int32]) -> NDArray[np.int64]:
        # The files are in order of item, so neighbouring rows search the same few keys.
        return items.astype(np.int64) * rows.n_users + users

    wanted = np.append(np.sort(keys(users, items)[(users >= 0) & (items >= 0)]), np.iinfo(np.int64).max)
    is_test = np.empty(len(rows), np.bool_)

    def mark(part: slice) -> None:
        found = keys(rows.users[part], rows.items[part])
        is_test[part] = wanted[np.searchsorted(wanted, found)] == found

    runtime.map_slices(mark, len(rows), _ROWS_PER_PASS)
    count = np.count_nonzero(is_test)
    note = (
        f"{count:,} of the probe's {len(users):,} pairs are among the ratings, and are kept out of training."
    )
    return replace(log, is_test=is_test if count else None, notes=[*log.notes, note])
