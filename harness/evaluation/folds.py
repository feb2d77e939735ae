"""A split's masks, checked and turned into training and test rows."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from harness.data.loaded import Data, Fold
from harness.data.ratings import Ratings
from harness.data.repeats import settle
from harness.data.subset import rows_where
from harness.errors import InputError
from harness.evaluation.splits import empty_side
from harness.native import Runtime
from harness.plugin.dataset import Split


def folds_of(split: Split, data: Data, runtime: Runtime) -> Iterator[tuple[Ratings, Ratings]]:
    """The training and test rows of each fold. Raises InputError if the split cannot give them."""
    return (sides_of(fold, split, data, runtime) for fold in masks_of(split, data, runtime))


def masks_of(split: Split, data: Data, runtime: Runtime) -> Iterator[Fold]:
    name = f"the split {type(split).__name__}"
    if reason := split.refusal(data):
        raise InputError(f"{name} cannot cut this data: {reason}.")
    shown = _shown_to(split, data)
    number = -1
    for number, fold in enumerate(split.folds(shown, runtime)):
        if fault := _fault(fold, len(shown.ratings)):
            raise InputError(f"fold {number} of {name} {fault}.")
        yield fold
    if number < 0:
        raise InputError(f"{name} gave no folds.")


def sides_of(fold: Fold, split: Split, data: Data, runtime: Runtime) -> tuple[Ratings, Ratings]:
    shown = _shown_to(split, data)

    def side(mask: NDArray[np.bool_]) -> Ratings:
        rows = rows_where(shown.ratings, mask, runtime)
        return rows if shown is data else settle(rows, data.repeat_policy, runtime)

    return side(fold.train), side(fold.test)


def _shown_to(split: Split, data: Data) -> Data:
    # Settling repeats before a cut in time would let the future decide what the past holds.
    if data.history is not None and "times" in split.needs:
        return Data(data.history, repeat_policy=data.repeat_policy)
    return data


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
