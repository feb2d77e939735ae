"""What the sampler learns from planted data, and what it does with awkward data."""

from dataclasses import replace

import numpy as np
import pytest

import harness
from harness_plugins.bayesian_fm import BayesianFM
from samples import held_out, planted, ratings_of, rmse, trained


def stars(rows):
    return replace(rows, values=rows.values.round().clip(1, 5))


def one_hot(codes):
    """A column of categories for each row of `codes`."""
    codes = np.atleast_2d(codes)
    sizes = codes.max(axis=1) + 1
    return harness.Features(
        starts=np.arange(codes.shape[1] + 1) * len(codes),
        columns=(codes.T + sizes.cumsum() - sizes).ravel(),
        values=np.ones(codes.size),
        names=harness.Ids.of(range(sizes.sum())),
        groups=np.repeat(np.arange(len(codes)), sizes),
        group_names=tuple(map(str, range(len(codes)))),
    )


def table(features, values, **catalog):
    rows = ratings_of(range(len(values)), [0] * len(values), values, has_ids=False, **catalog)
    return replace(rows, features=features)


def error(rows, **settings):
    train, test = held_out(rows)
    return rmse(trained(BayesianFM(**settings), train), train, test)


@pytest.mark.parametrize("factors", [3, 15, 20, 40])
def test_comes_close_to_the_noise_however_many_factors_are_spare(factors):
    assert 0.3 < error(planted(), factors=factors) < 0.37


@pytest.mark.parametrize("context", [False, True])
def test_the_seed_fixes_the_result_whatever_the_threads(context):
    rows = stars(planted(70_000, 800, 300))
    if context:
        rows = replace(rows, features=one_hot(np.random.default_rng(0).integers(9, size=(2, len(rows)))))
    algorithm = BayesianFM(factors=17, epochs=5)
    first, second, other = (
        trained(algorithm, rows, seed, threads).predict(rows.queries)
        for seed, threads in [(0, 1), (0, 5), (1, 1)]
    )
    np.testing.assert_array_equal(first, second)
    assert (first != other).any()


def test_the_unit_of_the_ratings_does_not_matter():
    rows = planted()
    assert error(replace(rows, values=1000 * rows.values - 7000)) / 1000 == pytest.approx(
        error(rows), abs=0.005
    )


def test_data_without_noise_is_recovered():
    assert error(planted(12_000, noise=0), epochs=200) < 0.01


def test_a_long_chain_on_a_small_matrix_does_not_shrink_the_factors():
    assert error(planted(380, 20, 20, rank=1, noise=0.1), epochs=500) < 0.2


def test_sessions_catch_moods():
    rows, rng = planted(), np.random.default_rng(1)
    visits = rng.integers(4, size=len(rows))
    moods = rng.normal(0, 0.6, (rows.n_users, 4))[rows.users, visits]
    rows = replace(rows, times=(visits - 2) * 3600 * harness.SECOND, values=rows.values + moods)
    assert error(rows) < 0.45 < 0.6 < error(rows, sessions=[])


def test_the_ordinal_likelihood_learns_each_users_own_cuts():
    rows = planted(12_000)
    cuts = np.where(rows.users[:, None] % 2, [2.5, 3.4, 3.6, 4.5], [2.5, 2.7, 4.3, 4.5])
    rows = replace(rows, values=1 + (rows.values[:, None] > cuts).sum(axis=1))
    widths = np.diff(trained(BayesianFM(), rows).link.cuts)[:, 1]
    assert widths[::2].min() > widths[1::2].max()
    assert error(rows) < error(rows, likelihood="gaussian") - 0.015


def test_attributes_place_items_that_nobody_rated():
    rng = np.random.default_rng(0)
    rows, genres = planted(), rng.integers(4, size=100)
    liking = rng.normal(size=(rows.n_users, 4))
    values = liking[rows.users, genres[rows.items]] + rng.normal(0, 0.2, len(rows))
    rows = replace(rows, values=values, catalog=replace(rows.catalog, item_features=one_hot(genres)))
    train, test = rows.take(rows.items < 90), rows.take(rows.items >= 90)
    assert rmse(trained(BayesianFM(epochs=150), train), train, test) < 0.5
    assert rmse(trained(BayesianFM(features=["user", "item"]), train), train, test) > 0.8


def test_unseen_users_and_items_get_about_the_mean():
    rows = planted()
    train = rows.take((rows.users > 0) & (rows.items > 0))
    model = trained(BayesianFM(factors=5), train)
    assert model.predict(harness.Queries(users=[0], items=[0])) == pytest.approx(train.mean, abs=0.4)
    queries = harness.Queries(users=[0] * 99, items=range(1, 100))
    item_means = np.bincount(train.items, train.values)[1:] / train.item_counts[1:]
    assert np.corrcoef(model.predict(queries), item_means)[0, 1] > 0.8


def test_probit_learns_an_interaction_and_its_probabilities():
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(2, 4000))
    chances = np.where(codes[0] == codes[1], 0.9, 0.2)
    rows = table(one_hot(codes), rng.random(4000) < chances, feedback="labels")
    assert BayesianFM().output_for(rows) == "probability"
    np.testing.assert_allclose(trained(BayesianFM(), rows).predict(rows.queries), chances, atol=0.04)


def test_a_feature_near_a_million_works():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 2))
    features = replace(one_hot(np.zeros((2, 1000), int)), values=(x * [1000, 1] + [1e6, 0]).ravel())
    assert error(table(features, 5 + x[:, 0] * x[:, 1] + rng.normal(0, 0.1, 1000))) < 0.25


@pytest.mark.parametrize("likelihood", ["gaussian", "ordinal"])
@pytest.mark.parametrize("values", [[0], [0] * 4, [-9.95, 0, 0.05, 0], [1, 2, 1, 2]])
def test_tiny_and_constant_data(values, likelihood):
    users, items = np.divmod(np.arange(len(values)), 2)
    rows = ratings_of(users, items, values, np.zeros(len(values)), n_users=3, n_items=3)
    model = trained(BayesianFM(likelihood=likelihood), rows)
    predictions = model.predict(harness.Queries(users=[0, 2, 2], items=[0, 0, 2]))
    assert (min(values) - 1 < predictions).all()
    assert (predictions < max(values) + 1).all()


def test_the_model_after_every_sweep_is_usable():
    train, test = held_out(planted())
    errors = [rmse(model, train, test) for model in BayesianFM(epochs=20).epochs(train, harness.Runtime())]
    assert len(errors) == 20
    assert errors[-1] < 0.4 < errors[0] < 2 * train.spread


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"likelihood": "probit"}, "two distinct values"),
        ({"likelihood": "ordinal"}, "up to 255 distinct values"),
        ({"features": ["item", "rated_items"]}, "both of the blocks"),
        ({"features": ["user", "item", "context"]}, "context"),
    ],
)
def test_refusals_give_the_reason(settings, reason):
    assert reason in BayesianFM(**settings).refusal(planted())
    with pytest.raises(harness.InputError, match=reason):
        trained(BayesianFM(**settings), planted())
