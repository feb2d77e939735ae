"""What is settled before anyone rates: the films, the calendar and each user's number of ratings."""

from dataclasses import dataclass
from enum import IntEnum
from typing import Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import LANES
from harness_datasets.netflix_like import _draw

FULL_RATINGS = 100_480_507
_FULL_USERS = 480_189
_FULL_FILMS = 17_770
_MOST_RATINGS_BY_ONE_USER = 17_653
# From this size up, users and films have their full numbers.
_ROUND_FULL_RATINGS = 100_000_000

# Quantile: ratings per user.
_ACTIVITY = {
    0: 1, 0.05: 7, 0.1: 15, 0.25: 39, 0.5: 96, 0.75: 250, 0.9: 541, 0.95: 749, 0.99: 1390, 0.997: 1950,
    0.999: 2600, 0.9999: 4300, 0.99999: 9000, 1: 21_000,
}  # fmt: skip
# Quantile: how often a film comes to a user's mind. Steeper than the ratings per film, which it is fitted
# to give, since nobody rates a film twice.
_FAME = {
    0: 9, 0.25: 130, 0.5: 406, 0.75: 1700, 0.9: 10_600, 0.97: 48_000, 0.99: 206_000, 0.998: 500_000,
    1: 2_620_000,
}  # fmt: skip
# Date: the share of all ratings that were given before it.
_GROWTH = {
    "1999-11-11": 0, "2000-01-01": 0.0005, "2001-01-01": 0.01, "2002-01-01": 0.027, "2003-01-01": 0.07,
    "2004-01-01": 0.17, "2004-07-01": 0.29, "2005-01-01": 0.47, "2006-01-01": 1,
}  # fmt: skip
# Date: what is added to every score.
_GENEROSITY = {"1999-11-11": -0.22, "2004-01-15": -0.17, "2004-04-15": 0.02, "2006-01-01": 0.07}

_FILM_BIAS_STD = 0.46
_FILM_BIAS_FROM_FAME = 0.5
_FILM_TREND_STD = 0.25
# Each of the LANES dimensions of taste matters this much less than the one before.
_TASTE_DECAY = 0.95
_FAME_SLOTS = 1 << 16


class _Stream(IntEnum):
    ACTIVITY = 0
    FAME = 1
    FILMS = 2
    USERS = 3


@dataclass(frozen=True)
class World:
    #: User u has rows `starts[u]:starts[u + 1]`.
    starts: NDArray[np.int64]
    user_seed: int
    #: Films are held in rising order of fame. This is the number that each gets in the data.
    film_numbers: NDArray[np.int32]
    #: The share of all fame that belongs to this film and the ones before it.
    fame_bounds: NDArray[np.float64]
    #: Where the search through `fame_bounds` starts, for each of many equal slots of the total.
    fame_index: NDArray[np.int32]
    film_biases: NDArray[np.float64]
    film_trends: NDArray[np.float64]
    film_traits: NDArray[np.float32]
    #: The day, counted from the first, for each of many equal shares of the ratings.
    calendar: NDArray[np.int32]
    day_times: NDArray[np.int64]
    day_generosity: NDArray[np.float64]

    @property
    def n_users(self) -> int:
        return len(self.starts) - 1

    @property
    def n_films(self) -> int:
        return len(self.film_numbers)

    @classmethod
    def of(cls, n_ratings: int, seed: int) -> Self:
        share = min(1, n_ratings / _ROUND_FULL_RATINGS)
        n_users = max(round(_FULL_USERS * share), min(50, n_ratings // 10))
        n_films = round(_FULL_FILMS * share ** (1 / 3))
        seeds = [_draw.substream(seed % 2**64, stream) for stream in _Stream]

        counts = _ratings_per_user(n_ratings, n_users, n_films)[_shuffled(n_users, seeds[_Stream.ACTIVITY])]
        fame = _from_quantiles(_FAME, n_films).cumsum()
        fame /= fame[-1]
        draws = _draw.normals(seeds[_Stream.FILMS], n_films * (2 + LANES)).reshape(n_films, -1)
        standing = np.sqrt(12) * (_midpoints(n_films) - 0.5)
        merit = _FILM_BIAS_FROM_FAME * standing + np.sqrt(1 - _FILM_BIAS_FROM_FAME**2) * draws[:, 0]
        traits = draws[:, 2:] * _TASTE_DECAY ** np.arange(LANES)
        # Equal lengths, or films of strong character would be chosen more often than their fame says.
        traits /= np.linalg.norm(traits, axis=1, keepdims=True)

        dates = _day_numbers(_GROWTH)
        days = np.arange(dates[0], dates[-1])
        return cls(
            starts=np.concatenate(([0], counts.cumsum())),
            user_seed=seeds[_Stream.USERS],
            film_numbers=_shuffled(n_films, seeds[_Stream.FAME]),
            fame_bounds=fame,
            fame_index=np.searchsorted(fame, np.arange(_FAME_SLOTS) / _FAME_SLOTS).astype(np.int32),
            film_biases=_FILM_BIAS_STD * merit,
            film_trends=_FILM_TREND_STD * draws[:, 1],
            film_traits=traits.astype(np.float32),
            calendar=np.interp(_midpoints(1 << 17), list(_GROWTH.values()), dates - dates[0]).astype(
                np.int32
            ),
            day_times=days * harness.DAY,
            day_generosity=np.interp(days, _day_numbers(_GENEROSITY), list(_GENEROSITY.values())),
        )


def _ratings_per_user(n_ratings: int, n_users: int, n_films: int) -> NDArray[np.int64]:
    """Whole numbers from 1 to `n_films` that add up to `n_ratings`."""
    most = n_films * _MOST_RATINGS_BY_ONE_USER // _FULL_FILMS
    counts = _from_quantiles(_ACTIVITY, n_users)
    # What clipping takes from some users is spread over the rest; this settles within a few rounds.
    for _ in range(30):
        counts = np.clip(counts * (n_ratings / counts.sum()), 1, most)
    return np.diff(np.rint(counts.cumsum()), prepend=0).astype(np.int64)


def _from_quantiles(table: dict[float, int], count: int) -> NDArray[np.float64]:
    return np.exp(np.interp(_midpoints(count), list(table), np.log(list(table.values()))))


def _midpoints(count: int) -> NDArray[np.float64]:
    return (np.arange(count) + 0.5) / count


def _shuffled(count: int, seed: int) -> NDArray[np.int32]:
    return np.argsort(_draw.normals(seed, count), kind="stable").astype(np.int32)


def _day_numbers(table: dict[str, float]) -> NDArray[np.int64]:
    return np.array(list(table), "datetime64[D]").astype(np.int64)
