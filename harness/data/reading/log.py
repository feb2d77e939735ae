"""Rows as they were read, and the steps that make them Data."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from harness.data.loaded import Data, Fold, RepeatPolicy
from harness.data.ratings import Ratings
from harness.data.reading.limits import MOST_ROWS
from harness.data.reading.options import ReadOptions
from harness.data.reading.wording import counted, quoted
from harness.data.repeats import settle, superseded
from harness.errors import InputError
from harness.native import Runtime

_MOST_RESERVED = 200_000_000
_POLICIES: dict[RepeatPolicy, str] = {
    "latest": "the latest of each stays",
    "first": "the first of each stays",
    "mean": "each pair has their mean",
    "sum": "they add up",
}


@dataclass(kw_only=True)
class Log:
    source: str
    #: Every row that has a value, repeats included.
    rows: Ratings
    #: Which of them came from a test file.
    is_test: NDArray[np.bool_] | None = None
    skipped: int = 0
    notes: list[str] = field(default_factory=list)


class Growing:
    """A column that is filled piece by piece. Memory that is reserved and never written costs nothing."""

    def __init__(self, dtype: DTypeLike, expected: int) -> None:
        self._array = np.empty(min(expected, _MOST_RESERVED), dtype)
        self.length = 0

    def extend(self, count: int) -> NDArray[Any]:
        """Room for this many more values, to be written at once."""
        start, self.length = self.length, self.length + count
        if self.length > len(self._array):
            larger = np.empty(2 * self.length, self._array.dtype)
            larger[:start] = self._array[:start]
            self._array = larger
        return self._array[start : self.length]

    def values(self) -> NDArray[Any]:
        return self._array[: self.length]


def check_rows(count: int, source: str) -> None:
    if count > MOST_ROWS:
        raise InputError(f"{source} has more than {MOST_ROWS:,} ratings, which is the limit.")


def rows_after(count: int, length: int) -> NDArray[np.bool_]:
    mask = np.zeros(length, np.bool_)
    mask[count:] = True
    return mask


def to_data(log: Log, options: ReadOptions, runtime: Runtime) -> Data:
    """Settles repeated pairs, and makes a test file's rows the `given` fold."""
    rows, is_test, notes = log.rows, log.is_test, list(log.notes)
    policy: RepeatPolicy = "sum" if rows.catalog.feedback == "implicit" else "latest"
    if options.duplicates not in (None, "error"):
        policy = options.duplicates
    if log.skipped:
        notes.append(f"Skipped {counted(log.skipped, 'row')} with no user, item or rating.")
    if options.duplicates == "error":
        _refuse_repeats(log, runtime)
    elif rows.features is not None and options.duplicates is None:
        if repeats := int(superseded(rows, policy, runtime).sum()):
            notes.append(
                f"Kept {counted(repeats, 'row')} with the pair and context of another. "
                "Set `duplicates` to merge them."
            )
    elif is_test is None:
        rows = settle(rows, policy, runtime)
        notes += _merged(len(log.rows) - len(rows), policy)
    elif superseded(rows, policy, runtime).any():
        rows, is_test = _settle_sides(rows, is_test, policy, runtime, notes)
    if is_test is not None:
        if is_test.all() or not is_test.any():
            raise InputError(
                f"{log.source} and its `test` file must each have some ratings that the other lacks."
            )
        notes.append(f"The split `given` tests on {counted(int(is_test.sum()), 'row')}.")
    return Data(
        ratings=rows,
        given=() if is_test is None else (Fold(~is_test, is_test),),
        history=log.rows if len(rows) < len(log.rows) else None,
        repeat_policy=policy,
        skipped=log.skipped,
        notes=tuple(notes),
    )


def _settle_sides(
    rows: Ratings, is_test: NDArray[np.bool_], policy: RepeatPolicy, runtime: Runtime, notes: list[str]
) -> tuple[Ratings, NDArray[np.bool_]]:
    """Each side is settled alone, so that no test rating is blended into a training row."""
    values, dropped = rows.values.copy(), np.zeros(len(rows), np.bool_)
    for side in (~is_test, is_test):
        merged = values[side]
        dropped[side] = superseded(
            rows.take(side), policy, runtime, merged if policy in ("sum", "mean") else None
        )
        values[side] = merged
    notes += _merged(int(dropped.sum()), policy)
    rows, is_test = replace(rows, values=values).take(~dropped), is_test[~dropped]
    # Buying a thing again is a fair thing to predict, but a rating that was trained on is not.
    if rows.catalog.feedback != "implicit":
        leaked = superseded(replace(rows, times=is_test.astype(np.int64)), "latest", runtime)
        if leaked.any():
            notes.append(
                f"Took {counted(int(leaked.sum()), 'row')} out of training, as the test rows have the pair."
            )
            rows, is_test = rows.take(~leaked), is_test[~leaked]
    return rows, is_test


def _merged(count: int, policy: RepeatPolicy) -> list[str]:
    return [f"Merged {counted(count, 'repeat')} of a pair: {_POLICIES[policy]}."] if count else []


def _refuse_repeats(log: Log, runtime: Runtime) -> None:
    rows = log.rows
    if (repeats := superseded(rows, "first", runtime)).any():
        row = repeats.argmax()
        user, item = rows.catalog.user_ids[rows.users[row]], rows.catalog.item_ids[rows.items[row]]
        raise InputError(
            f"{log.source}: user {quoted(user)} has item {quoted(item)} more than once, "
            "and `duplicates` is 'error'."
        )
