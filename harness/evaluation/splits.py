"""The built-in ways to cut a data set into training and test rows."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import model_validator

from harness.data.loaded import Data, Fold
from harness.data.parameters import parameter
from harness.data.ratings import Ratings
from harness.evaluation.selection import draw, highest_per_user
from harness.native import Runtime
from harness.plugin.dataset import Split
from harness.plugin.hooks import hookimpl

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_PROBE_RATINGS = 9
_CUTOFF_SHARE = 0.2
_MOST_TIMES_SORTED = 1 << 21


class Holdout(Split):
    """One random share of the rows is held out."""

    test: float = parameter(0.2, "The share of the rows to test on.", gt=0, lt=1)

    def refusal(self, data: Data) -> str | None:
        rows = len(data.ratings)
        if 0 < round(self.test * rows) < rows:
            return None
        side = "training" if round(self.test * rows) else "test"
        return f"holding out {self.test:g} of {rows:,} rows leaves no {side} rows"

    def folds(self, data: Data, runtime: Runtime) -> Iterator[Fold]:
        rows = len(data.ratings)
        yield _fold(draw(np.ones(rows, np.bool_), round(self.test * rows), runtime.seed))


class KFold(Split):
    """The rows are dealt at random into parts of equal size, and each part is held out in turn."""

    n_folds: int = parameter(5, "The number of parts.", ge=2, le=1000, alias="folds")

    def refusal(self, data: Data) -> str | None:
        rows = len(data.ratings)
        return f"{rows:,} rows are too few for {self.n_folds} folds" if rows < self.n_folds else None

    def folds(self, data: Data, runtime: Runtime) -> Iterator[Fold]:
        rows = len(data.ratings)
        untested = np.ones(rows, np.bool_)
        for fold in range(self.n_folds):
            size = rows // self.n_folds + (fold < rows % self.n_folds)
            test = draw(untested, size, runtime.seed, stream=fold)
            untested ^= test
            yield _fold(test)


class Latest(Split):
    """Each user's last ratings are held out. By default the last nine, as in the Netflix Prize."""

    needs = ("times", "ids")

    count: int | None = parameter(
        None, "How many of each user's ratings to test on, but never over half. 9 unless `test` is set.", ge=1
    )
    test: float | None = parameter(None, "A share of each user's ratings, in place of `count`.", gt=0, lt=1)

    @model_validator(mode="after")
    def _one_size(self) -> Self:
        if self.count is not None and self.test is not None:
            raise ValueError("give `count` or `test`, not both")
        return self

    def refusal(self, data: Data) -> str | None:
        if reason := super().refusal(data):
            return reason
        if not self._quotas(_logged(data)).any():
            return "no user has two ratings, so none has a later one to test on"
        return None

    def folds(self, data: Data, runtime: Runtime) -> Iterator[Fold]:
        rows = data.ratings
        # Named by item, so that a row logged twice stays on one side.
        yield _fold(highest_per_user(rows, _times(rows), self._quotas(rows), rows.items, runtime))

    def _quotas(self, rows: Ratings) -> NDArray[np.int64]:
        counts = rows.user_counts
        if self.test is None:
            return np.minimum(counts // 2, min(self.count or _PROBE_RATINGS, len(rows)))
        wanted = np.maximum(np.rint(counts * self.test).astype(np.int64), 1)
        return np.minimum(wanted, np.maximum(counts - 1, 0))


class Cutoff(Split):
    """Everything from one moment on is held out, so no training row is later than a test row."""

    needs = ("times",)

    date: datetime | None = parameter(None, "The first moment of the test period; UTC unless it has a zone.")
    test: float | None = parameter(
        None, "The share of the rows to test on, in place of `date`. 0.2 unless `date` is set.", gt=0, lt=1
    )

    @model_validator(mode="after")
    def _one_moment(self) -> Self:
        if self.date is not None and self.test is not None:
            raise ValueError("give `date` or `test`, not both")
        return self

    def refusal(self, data: Data) -> str | None:
        if reason := super().refusal(data):
            return reason
        times = _times(_logged(data))
        first, last = int(times.min()), int(times.max())
        if first == last:
            return f"every row has the same time, {_written(first)}"
        if self.date is not None and not first < (moment := self._moment(times)) <= last:
            return (
                f"a cut at {_written(moment)} leaves no {'test' if moment > last else 'training'} rows: "
                f"the data runs from {_written(first)} to {_written(last)}"
            )
        return None

    def folds(self, data: Data, runtime: Runtime) -> Iterator[Fold]:
        times = _times(data.ratings)
        yield _fold(times >= self._moment(times))

    def _moment(self, times: NDArray[np.int64]) -> int:
        if self.date is not None:
            return (self.date.replace(tzinfo=self.date.tzinfo or UTC) - _EPOCH) // timedelta(microseconds=1)
        share = self.test or _CUTOFF_SHARE
        sample = times[:: 1 + len(times) // _MOST_TIMES_SORTED]
        position = len(sample) - max(1, round(share * len(sample)))
        boundary = int(np.partition(sample, position)[position])

        def miss(moment: int) -> float:
            held_out = np.count_nonzero(times >= moment)
            return abs(held_out - share * len(times)) if 0 < held_out < len(times) else np.inf

        # The rows at the boundary go together, to the side that comes nearer to the share.
        return min(boundary, boundary + 1, key=miss)


class Given(Split):
    """The data set's own test rows: a test file, or the folds that were published with it."""

    def refusal(self, data: Data) -> str | None:
        if not data.given:
            return "the data set has no test rows of its own. For a file, add `test: other.csv`"
        for number, fold in enumerate(data.given):
            if side := empty_side(fold):
                return f"fold {number} of the data set has no {side} rows"
        return None

    def folds(self, data: Data, runtime: Runtime) -> Iterator[Fold]:
        yield from data.given


def empty_side(fold: Fold) -> str | None:
    return "training" if not fold.train.any() else "test" if not fold.test.any() else None


def _fold(test: NDArray[np.bool_]) -> Fold:
    return Fold(train=~test, test=test)


def _logged(data: Data) -> Ratings:
    return data.ratings if data.history is None else data.history


def _times(rows: Ratings) -> NDArray[np.int64]:
    assert rows.times is not None, "refusal() rules this out"
    return rows.times


def _written(time: int) -> str:
    return f"{np.datetime64(time, 'us').astype('datetime64[s]')}Z"


@hookimpl
def harness_splits() -> dict[str, type[Split]]:
    return {"holdout": Holdout, "kfold": KFold, "latest": Latest, "cutoff": Cutoff, "given": Given}
