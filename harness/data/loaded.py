"""A data set as it was loaded, before any split."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from harness.data.ratings import Ratings
from harness.data.stored import Stored

#: What becomes of the rows of a pair that occurs more than once.
RepeatPolicy = Literal["latest", "first", "mean", "sum"]


@dataclass(frozen=True, eq=False)
class Fold(Stored):
    """Two boolean masks over the same rows. No row is in both."""

    train: NDArray[np.bool_]
    test: NDArray[np.bool_]


@dataclass(frozen=True, eq=False)
class Data(Stored):
    #: One row for each pair, or for each pair in each context.
    ratings: Ratings
    #: The data set's own test rows, as folds over `ratings`.
    given: tuple[Fold, ...] = ()
    #: Every row as logged, if some pairs were repeated. A split by time cuts these, then settles each side.
    history: Ratings | None = None
    repeat_policy: RepeatPolicy = "latest"
    #: Rows dropped because they had no rating.
    skipped: int = 0
    #: How the data was read and filtered, in short sentences for the user.
    notes: tuple[str, ...] = ()

    @property
    def duplicates(self) -> int:
        return 0 if self.history is None else len(self.history) - len(self.ratings)
