"""Small data with a signal that any recommender should find, and with everything that one may need."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from harness.data.features import Features
from harness.data.ids import Ids
from harness.data.ratings import DAY, Catalog, Ratings

N_USERS, N_ITEMS = 200, 120
#: The last few users and items have no rows at all. So do number 0 and one in the middle.
UNSEEN_USERS, UNSEEN_ITEMS = [0, 77, N_USERS - 2, N_USERS - 1], [0, 50, N_ITEMS - 2, N_ITEMS - 1]


def planted_sets() -> Iterator[tuple[Ratings, Ratings]]:
    """Training and test rows of the same pairs: as stars, then as labels, then as implicit feedback."""
    rng = np.random.default_rng(0)
    user_bias, item_bias = rng.normal(0, 0.6, N_USERS), rng.normal(0, 0.6, N_ITEMS)
    liking = item_bias + 0.5 * rng.normal(size=(N_USERS, 2)) @ rng.normal(size=(2, N_ITEMS))
    chosen = liking + rng.logistic(0, 0.6, liking.shape) > 0.6
    chosen[UNSEEN_USERS] = chosen[:, UNSEEN_ITEMS] = False
    users, items = rng.permutation(np.argwhere(chosen)).T
    weekend = rng.random(len(users)) < 0.3
    stars = 2.4 + user_bias[users] + liking[users, items] + 0.4 * weekend + rng.normal(0, 0.3, len(users))
    rows = Ratings(
        users=users,
        items=items,
        values=stars.round().clip(1, 5),
        times=rng.integers(18_000 * DAY, 18_400 * DAY, len(users)),
        features=_category("weekend", weekend),
        catalog=Catalog(
            user_ids=Ids.of(range(N_USERS)),
            item_ids=Ids.of(range(N_ITEMS)),
            user_features=_category("generous", user_bias > 0),
            item_features=_category("acclaimed", item_bias > 0),
        ),
    )
    test = rng.random(len(rows)) < 0.2
    for feedback, values in (
        ("ratings", rows.values),
        ("labels", rows.values > 3),
        ("implicit", rows.values > 0),
    ):
        variant = replace(rows, values=values, catalog=replace(rows.catalog, feedback=feedback))  # type: ignore[arg-type]
        yield variant.take(~test), variant.take(test)


def _category(name: str, flags: NDArray[np.bool_]) -> Features:
    return Features(
        starts=np.arange(len(flags) + 1),
        columns=flags.astype(np.int32),
        values=np.ones(len(flags), np.float32),
        names=Ids.of([f"{name}=no", f"{name}=yes"]),
        groups=np.zeros(2, np.int32),
        group_names=(name,),
    )
