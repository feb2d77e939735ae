"""Ways to narrow a data set before it is split."""

from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import field_validator, model_validator

from harness.data.ids import Ids
from harness.data.loaded import Data, Fold
from harness.data.parameters import Parameters, parameter
from harness.data.ratings import Ratings
from harness.data.repeats import settle
from harness.errors import InputError
from harness.native import Runtime, count_keys

_SAMPLE_STREAM = 7001


class Filters(Parameters):
    """Applied in the order in which they are listed here."""

    since: datetime | None = parameter(None, "Keep ratings from this date or time on. UTC unless it says.")
    until: datetime | None = parameter(None, "Keep ratings up to this time, or to the end of this date.")
    like_threshold: float | None = parameter(
        None, "Keep ratings of at least this value, as implicit feedback, and drop the others."
    )
    sample_users: int | None = parameter(None, "Keep this many users, drawn by the seed.", ge=1)
    min_user_ratings: int = parameter(1, "Drop users with fewer ratings.", ge=1)
    min_item_ratings: int = parameter(1, "Drop items with fewer ratings.", ge=1)

    @field_validator("since", "until", mode="before")
    @classmethod
    def _dates_are_whole_days(cls, value: Any, info: Any) -> Any:
        if isinstance(value, int) and abs(value) <= 99_991_231:
            raise ValueError("write a date such as 2005-12-31")
        if isinstance(value, str) and len(value) <= len("2005-12-31"):
            value = date.fromisoformat(value)
        if type(value) is date:
            return datetime.combine(value, time.min if info.field_name == "since" else time.max)
        return value

    @model_validator(mode="after")
    def _range_runs_forwards(self) -> Self:
        if self.since and self.until and _microseconds(self.since) > _microseconds(self.until):
            raise ValueError("`since` is after `until`")
        return self

    def apply(self, data: Data, runtime: Runtime) -> Data:
        """The rows that pass, with the users and items that remain numbered afresh."""
        settings = self.model_dump(mode="json", exclude_defaults=True)
        if not settings:
            return data
        said = ", ".join(f"{name}: {value}" for name, value in settings.items())
        before = len(data.ratings)
        if self.since or self.until:
            data = self._within_dates(data, runtime)
        if self.like_threshold is not None:
            data = _likes(data, self.like_threshold)
        if settings.keys() & {"sample_users", "min_user_ratings", "min_item_ratings"}:
            data = _of_members(data, *self._members(data.ratings, runtime))
        if not len(data.ratings):
            raise InputError(f"The filters ({said}) leave none of the {before:,} ratings.")
        if not all(fold.train.any() and fold.test.any() for fold in data.given):
            data = replace(data, given=(), notes=(*data.notes, "The filters leave no `given` split."))
        note = f"Filters ({said}) kept {len(data.ratings):,} of {before:,} ratings."
        return replace(_renumbered(data), notes=(*data.notes, note))

    def _within_dates(self, data: Data, runtime: Runtime) -> Data:
        first, last = _microseconds(self.since or datetime.min), _microseconds(self.until or datetime.max)

        def within(rows: Ratings) -> NDArray[np.bool_]:
            if rows.times is None:
                raise InputError("The filters `since` and `until` need times, and the data has none.")
            return (rows.times >= first) & (rows.times <= last)

        if data.history is None:
            return _keep(data, within(data.ratings))
        history = data.history.take(within(data.history))
        if data.given:
            return replace(_keep(data, within(data.ratings)), history=history)
        # A rating that was replaced after the range ended still stands within it.
        return replace(data, ratings=settle(history, data.repeat_policy, runtime), history=history)

    def _members(self, rows: Ratings, runtime: Runtime) -> tuple[NDArray[np.bool_], NDArray[np.bool_]]:
        """The users and the items that stay. Dropping one may leave another short, so this repeats."""
        if not rows.catalog.has_ids and max(self.min_user_ratings, self.min_item_ratings) > 1:
            raise InputError("A feature table has no users or items whose ratings a filter could count.")
        per_user, per_item = rows.user_counts.copy(), rows.item_counts.copy()
        users, items = per_user > 0, per_item > 0
        if self.sample_users is not None:
            users[runtime.rng(_SAMPLE_STREAM).permutation(np.flatnonzero(users))[self.sample_users :]] = False
        alive = np.ones(len(rows), np.bool_)
        while True:
            users &= per_user >= self.min_user_ratings
            items &= per_item >= self.min_item_ratings
            leaving = alive & ~(users[rows.users] & items[rows.items])
            if not leaving.any():
                return users, items
            alive ^= leaving
            per_user -= count_keys(rows.users[leaving], rows.n_users)
            per_item -= count_keys(rows.items[leaving], rows.n_items)


def _microseconds(moment: datetime) -> int:
    since_1970 = moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.fromtimestamp(0, UTC)
    return since_1970 // timedelta(microseconds=1)


def _keep(data: Data, rows: NDArray[np.bool_]) -> Data:
    given = tuple(Fold(fold.train[rows], fold.test[rows]) for fold in data.given)
    return replace(data, ratings=data.ratings.take(rows), given=given)


def _likes(data: Data, threshold: float) -> Data:
    if not data.ratings.catalog.has_ids:
        raise InputError("The filter `like_threshold` needs users and items, and a feature table has none.")
    data = _keep(data, data.ratings.values >= np.float32(threshold))
    catalog = replace(data.ratings.catalog, feedback="implicit", scale=None)
    likes = replace(data.ratings, values=np.ones(len(data.ratings), np.float32), catalog=catalog)
    # A like is a verdict on the settled pair, so the ratings that led to it play no further part.
    return replace(data, ratings=likes, history=None)


def _of_members(data: Data, users: NDArray[np.bool_], items: NDArray[np.bool_]) -> Data:
    history = data.history and data.history.take(users[data.history.users] & items[data.history.items])
    return replace(_keep(data, users[data.ratings.users] & items[data.ratings.items]), history=history)


def _renumbered(data: Data) -> Data:
    logged = data.history or data.ratings
    users, items, old = logged.user_counts > 0, logged.item_counts > 0, logged.catalog
    catalog = replace(
        old,
        user_ids=Ids.from_arrow(old.user_ids.to_arrow().filter(users)),
        item_ids=Ids.from_arrow(old.item_ids.to_arrow().filter(items)),
        user_features=old.user_features and old.user_features.take(users),
        item_features=old.item_features and old.item_features.take(items),
    )
    user_numbers, item_numbers = users.cumsum(dtype=np.int32) - 1, items.cumsum(dtype=np.int32) - 1

    def renumber(rows: Ratings) -> Ratings:
        return replace(rows, users=user_numbers[rows.users], items=item_numbers[rows.items], catalog=catalog)

    history = renumber(logged) if data.duplicates else None
    return replace(data, ratings=renumber(data.ratings), history=history)
