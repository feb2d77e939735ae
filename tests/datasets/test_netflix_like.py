"""The generator against the published statistics of the Netflix Prize data."""

import hashlib
import os

import numpy as np
import pydantic
import pytest
from scipy import sparse, stats

import harness
from harness_datasets.netflix_like import NetflixLike
from harness_datasets.netflix_like.world import World


def generated(size, seed=0, threads=1):
    return NetflixLike(ratings=size).load(harness.Runtime(seed, threads)).ratings


def fingerprint(rows):
    columns = (rows.users, rows.items, rows.values, rows.times)
    return hashlib.sha256(b"".join(column.tobytes() for column in columns)).hexdigest()[:16]


def means_by(keys, values):
    return np.bincount(keys, values) / np.bincount(keys).clip(1)


def dates_of(rows):
    return rows.times.astype("datetime64[us]")


@pytest.fixture(scope="module")
def rows():
    return NetflixLike().load(harness.Runtime()).ratings


def test_the_data_never_changes(rows):
    """Accuracy baselines rest on this. Changing the generator means measuring them again."""
    assert fingerprint(rows) == "86a2b21c1359b89d"


def test_the_seed_alone_fixes_the_data():
    assert fingerprint(generated(200_000)) == fingerprint(generated(200_000, threads=3))
    assert len({fingerprint(generated(1000, seed)) for seed in (0, 1, 2**70 + 2)}) == 3


@pytest.mark.parametrize("size", [100, 101, 333, 499, 500, 2000, 10_007, 54_321, 300_000])
def test_every_size_is_exact_with_distinct_pairs_and_no_idle_ids(size):
    rows = generated(size)
    assert len(rows) == len(np.unique(rows.users.astype(np.int64) * rows.n_items + rows.items)) == size
    assert rows.user_counts.min() > 0 and rows.item_counts.min() > 0
    assert set(rows.values) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize("size", [99, -1, 100_480_508, 1000.5, "1m"])
def test_other_sizes_are_refused(size):
    with pytest.raises(pydantic.ValidationError):
        NetflixLike(ratings=size)


def test_it_is_called_synthetic():
    assert NetflixLike.synthetic


def test_stars(rows):
    shares = np.bincount(rows.values.astype(int))[1:] / len(rows)
    assert shares == pytest.approx([0.046, 0.101, 0.287, 0.336, 0.231], abs=0.003)
    assert (rows.mean, rows.spread) == pytest.approx((3.604, 1.085), abs=0.005)


def test_a_million_ratings_keep_the_activity_and_a_few_thousand_films(rows):
    assert len(rows) == 1_000_000
    assert np.percentile(rows.user_counts, [50, 90, 99]) == pytest.approx([96, 541, 1390], rel=0.02)
    assert 2000 < rows.n_items < 5000
    assert abs(stats.spearmanr(np.arange(rows.n_items), rows.item_counts).statistic) < 0.05


@pytest.mark.parametrize("size", [100_000_000, 100_480_507])
def test_the_full_size_has_the_prize_counts(size):
    world = World.of(size, seed=0)
    assert (world.starts[-1], world.n_users, world.n_films) == (size, 480_189, 17_770)
    counts = np.diff(world.starts)
    assert np.percentile(counts, [0, 50, 90, 99, 100]) == pytest.approx([1, 96, 541, 1390, 17_653], rel=0.02)


@pytest.mark.skipif(not os.environ.get("HARNESS_FULL_SIZE"), reason="takes 2 GB; set HARNESS_FULL_SIZE=1")
def test_ratings_per_film_at_the_full_size():
    rows = generated(100_480_507, threads=2)
    assert (rows.n_users, rows.n_items) == (480_189, 17_770)
    quantiles = np.percentile(rows.item_counts, [50, 90, 99, 100])
    assert quantiles == pytest.approx([561, 12_304, 97_128, 232_944], rel=0.05)


def test_biases(rows):
    user_means, film_means = means_by(rows.users, rows.values), means_by(rows.items, rows.values)
    assert (user_means.std(), film_means.std()) == pytest.approx((0.41, 0.48), abs=0.04)
    assert stats.spearmanr(film_means, rows.item_counts).statistic == pytest.approx(0.49, abs=0.05)


def test_dates(rows):
    dates = dates_of(rows)
    assert np.datetime64("1999-11-11") <= dates.min() < np.datetime64("2000-01-01")
    assert dates.max() == np.datetime64("2005-12-31")
    years = dates.astype("datetime64[Y]").astype(int) + 1970
    assert (np.mean(years == 2004), np.mean(years == 2005)) == pytest.approx((0.30, 0.53), abs=0.02)
    assert rows.values[years < 2004].mean() == pytest.approx(3.4, abs=0.05)
    assert rows.values[dates > np.datetime64("2004-04-15")].mean() > 3.6


def test_users_rate_in_bursts_and_each_day_has_a_mood(rows):
    _, visits, sizes = np.unique(rows.times + rows.users, return_inverse=True, return_counts=True)
    assert len(sizes) / rows.n_users == pytest.approx(40, abs=2)
    assert np.percentile(sizes, 95) > 5 * np.median(sizes)
    rest = rows.values - means_by(rows.items, rows.values)[rows.items]
    rest -= means_by(rows.users, rest)[rows.users]
    same_day = visits[1:] == visits[:-1]
    assert 0.03 < np.corrcoef(rest[1:][same_day], rest[:-1][same_day])[0, 1] < 0.15


def test_simple_predictors_score_nearly_as_on_the_quiz_set(rows):
    order = np.lexsort((rows.times, rows.users))
    from_the_end = np.empty(len(rows), int)
    from_the_end[order] = rows.user_counts.cumsum()[rows.users[order]] - np.arange(len(rows))
    quiz = from_the_end <= np.minimum(9, rows.user_counts[rows.users] // 2)
    train, test = rows.take(~quiz), rows.take(quiz)
    film_means = means_by(train.items, train.values)
    user_biases = means_by(train.users, train.values - film_means[train.items])
    predictions = (
        train.mean,
        means_by(train.users, train.values)[test.users],
        film_means[test.items],
        film_means[test.items] + user_biases[test.users],
    )
    errors = [np.sqrt(np.mean((test.values - prediction) ** 2)) for prediction in predictions]
    assert errors == pytest.approx([1.131, 1.065, 1.053, 0.980], abs=0.04)


def test_films_that_are_chosen_together_are_liked_together(rows):
    rest = rows.values - means_by(rows.items, rows.values)[rows.items]
    rest -= means_by(rows.users, rest)[rows.users]
    famous = np.argsort(rows.item_counts)[-300:]
    liking = sparse.csc_array((rest, (rows.users, rows.items)))[:, famous].toarray()
    chosen = liking != 0
    choosing = chosen - chosen.mean(axis=1, keepdims=True)
    pairs = np.triu_indices(len(famous), 1)
    assert np.corrcoef(np.corrcoef(liking.T)[pairs], np.corrcoef(choosing.T)[pairs])[0, 1] > 0.4
