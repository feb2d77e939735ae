"""Synthetic ratings with the statistics of the Netflix Prize data."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import count_keys
from harness_datasets.netflix_like import _draw
from harness_datasets.netflix_like.world import FULL_RATINGS, World

_STAR_SHARES = (0.046, 0.101, 0.287, 0.336, 0.231)
_USERS_PER_TASK = 256
_ROWS_PER_TASK = 1 << 16
_SCORES_SAMPLED = 200_000


class NetflixLike(harness.Dataset):
    """Synthetic star ratings with dates, shaped like the Netflix Prize data. Needs no download."""

    synthetic: ClassVar[bool] = True
    settled: ClassVar[bool] = True

    ratings: int = harness.parameter(
        1_000_000, "How many ratings to generate. Users and films grow with it.", ge=100, le=FULL_RATINGS
    )

    def load(self, runtime: harness.Runtime) -> harness.Data:
        world = World.of(self.ratings, runtime.seed)
        users, films = np.empty(self.ratings, np.int32), np.empty(self.ratings, np.int32)
        values, times = np.empty(self.ratings, np.float32), np.empty(self.ratings, np.int64)
        runtime.map_slices(
            lambda run: _draw.rate(world, run.start, run.stop, users, films, values, times),
            world.n_users,
            _USERS_PER_TASK,
        )
        _turn_scores_into_stars(values, runtime)

        # In a small sample nobody rates the rarest films. A real log would not list them.
        rated = count_keys(films, world.n_films) > 0
        if not rated.all():
            films = (rated.cumsum(dtype=np.int32) - 1)[films]
        catalog = harness.Catalog(
            user_ids=harness.Ids.of(range(1, world.n_users + 1)),
            item_ids=harness.Ids.of(range(1, int(rated.sum()) + 1)),
            scale=(1.0, 5.0),
        )
        return harness.Data(
            harness.Ratings(users=users, items=films, values=values, times=times, catalog=catalog)
        )


def _turn_scores_into_stars(values: NDArray[np.float32], runtime: harness.Runtime) -> None:
    """Cuts at the scores' own quantiles, so that the star histogram holds at every size."""
    sample = np.sort(values[:: max(1, len(values) // _SCORES_SAMPLED)])
    shares_below = np.cumsum(_STAR_SHARES)[:-1] / np.cumsum(_STAR_SHARES)[-1]
    cuts = sample[(shares_below * len(sample)).astype(int), np.newaxis]

    def cut(run: slice) -> None:
        values[run] = 1 + (values[run] >= cuts).sum(axis=0, dtype=np.uint8)

    runtime.map_slices(cut, len(values), _ROWS_PER_TASK)


@harness.hookimpl
def harness_datasets() -> dict[str, type[harness.Dataset]]:
    return {"netflix_like": NetflixLike}
