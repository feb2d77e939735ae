"""A split's masks, checked and turned into training and test rows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from harness.data.loaded import Data, Fold
from harness.data.ratings import Ratings
from harness.data.repeats import settle
from harness.errors import InputError
from harness.evaluation.selection import rows_where
from harness.evaluation.splits import empty_side
from harness.native import Runtime
from harness.plugin.dataset import Split


def folds_of(split: Split, data: Data, runtime: Runtime, first: int = 0) -> Iterator[tuple[Ratings, Ratings]]:
    """The training and test rows of each fold from `first` on. Raises InputError if there are none."""
    name = f"the split {type(split).__name__}"
    if reason := split.refusal(data):
        raise InputError(f"{name} cannot cut this data: {reason}.")
    # Settling repeats before a cut in time would let the future decide what the past holds.
    history = data.history if "times" in split.needs else None
    shown = data if history is None else Data(history, repeat_policy=data.repeat_policy)

    def side(mask: NDArray[np.bool_]) -> Ratings:
        rows = rows_where(shown.ratings, mask, runtime)
        return rows if history is None else settle(rows, data.repeat_policy, runtime)

    number = -1
    for number, fold in enumerate(split.folds(shown, runtime)):
        if fault := _fault(fold, len(shown.ratings)):
            raise InputError(f"fold {number} of {name} {fault}.")
        if number >= first:
            yield side(fold.train), side(fold.test)
    if number < 0:
        raise InputError(f"{name} gave no folds.")


def _fault(fold: object, rows: int) -> str | None:
    if not isinstance(fold, Fold):
        return f"is a {type(fold).__name__}, not a harness.Fold"
    for mask in (fold.train, fold.test):
        if not isinstance(mask, np.ndarray) or mask.dtype != np.bool_ or mask.shape != (rows,):
            return f"must be two boolean arrays, each with one value for each of the {rows:,} rows"
    if shared := np.count_nonzero(fold.train & fold.test):
        return f"has {shared:,} rows on both sides"
    if side := empty_side(fold):
        return f"has no {side} rows"
    return None


def cold_share(train: Ratings, test: Ratings) -> float:
    """The share of test rows whose user or item has no training rows. 0 for a table without ids."""
    if not train.catalog.has_ids:
        return 0.0
    cold = (train.user_counts == 0)[test.users] | (train.item_counts == 0)[test.items]
    return float(np.count_nonzero(cold) / len(test))
