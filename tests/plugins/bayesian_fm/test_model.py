"""What the trained model answers, against plain NumPy."""

import copy
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.special import ndtr

import harness
from harness.data.stored import pack, unpack
from harness_plugins.bayesian_fm import BayesianFM
from samples import held_out, planted, rmse, trained


def with_context(rows):
    """Stars, with a category and a number on each row."""
    rng = np.random.default_rng(1)
    features = harness.Features(
        starts=2 * np.arange(len(rows) + 1),
        columns=np.column_stack((rng.integers(3, size=len(rows)), np.full(len(rows), 3))).ravel(),
        values=np.column_stack((np.ones(len(rows)), rng.normal(size=len(rows)))).ravel(),
        names=harness.Ids.of("abcx"),
        groups=[0, 0, 0, 1],
        group_names=("mood", "x"),
    )
    return replace(rows, features=features, values=rows.values.round().clip(1, 5))


@pytest.fixture(scope="module")
def fitted():
    train, test = held_out(with_context(planted()))
    return trained(BayesianFM(factors=18, epochs=12, snapshots=3), train), train, test


def test_predictions_are_the_documented_sum(fitted):
    model, train, test = fitted
    queries = test.queries.take(slice(100))
    features = model.row_blocks.table(queries).to_scipy().toarray()
    x = np.hstack((np.eye(train.n_users)[queries.users], np.eye(train.n_items)[queries.items], features))
    scores = np.zeros(len(queries))
    for row, amounts in enumerate(x):
        vectors = [amounts[j] * model.snapshots[j] for j in np.flatnonzero(amounts)]
        pairs = sum((a[:, 1:] * b[:, 1:]).sum(axis=1) for a, b in combinations(vectors, 2))
        scores[row] = (sum(vectors)[:, 0] + pairs) @ model.shares
        for sessions in model.sessions:
            own = slice(*sessions.starts[queries.users[row] :][:2])
            period = queries.times[row] // (sessions.seconds * harness.SECOND)
            scores[row] += sessions.biases[own][sessions.periods[own] == period].sum()
    link = model.link
    deviations = np.sqrt(link.variances[queries.users])
    expected = 1 + ndtr((scores[:, None] - link.cuts[queries.users]) / deviations[:, None]).sum(axis=1)

    assert model.sessions
    np.testing.assert_allclose(model.predict(queries), expected, atol=2e-5)


def test_vectors_order_items_as_predictions_do(fitted):
    model, train, test = fitted
    vectors = model.vectors(test.queries.take(slice(5)))
    for row, scores in enumerate(vectors.queries @ vectors.items.T):
        queries = replace(test.queries.take(np.full(train.n_items, row)), items=np.argsort(scores))
        predictions = model.predict(queries)
        assert np.diff(predictions).min() > -1e-5
        assert np.ptp(predictions) > 0.5


def test_a_stored_model_predicts_the_same(fitted):
    model, _, test = fitted
    outline, arrays = pack(model)
    restored = unpack(outline, copy.deepcopy(arrays))
    np.testing.assert_array_equal(restored.predict(test.queries), model.predict(test.queries))


def test_queries_may_lack_times_and_context_or_be_none(fitted):
    model, train, test = fitted
    bare = replace(test, times=None, features=None)
    assert rmse(model, train, bare) < 0.8 * train.spread
    assert model.predict(test.queries.take(slice(0))).shape == (0,)


@pytest.mark.parametrize(("user", "item"), [(-1, 0), (150, 0), (0, -1), (0, 100)])
def test_a_query_outside_the_model_is_an_error(fitted, user, item):
    with pytest.raises(ValueError, match="numbered from 0"):
        fitted[0].predict(harness.Queries(users=[user], items=[item]))


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: replace(model, shares=np.ones(9, np.float32)),
        lambda model: replace(model, n_users=10**6),
        lambda model: replace(model, n_items=-1),
        lambda model: replace(model, snapshots=model.snapshots[:-1]),
        lambda model: replace(model, snapshots=model.snapshots[:, :, :5].copy()),
        lambda model: replace(model, link=replace(model.link, cuts=model.link.cuts[:, :2].copy())),
        lambda model: replace(model, link=model.link.for_new_users(3)),
        lambda model: replace(model, sessions=(replace(model.sessions[0], biases=np.ones(1, np.float32)),)),
    ],
)
def test_a_damaged_model_is_an_error(fitted, damage):
    model, _, test = fitted
    with pytest.raises(ValueError):
        damage(model).predict(test.queries)


def test_the_size_does_not_grow_with_the_sweeps():
    train = planted(500, 40, 30)
    short, long = (pack(trained(BayesianFM(epochs=epochs), train))[1] for epochs in (60, 300))
    assert sum(array.nbytes for array in short) == sum(array.nbytes for array in long)


def test_snapshots_average_consecutive_draws_after_the_burn_in():
    train = planted(6000)
    draws, halves = (trained(BayesianFM(epochs=14, burn_in=4, snapshots=count), train) for count in (10, 2))
    expected = draws.snapshots.reshape(250, 2, 5, -1).mean(axis=2)
    np.testing.assert_allclose(halves.snapshots, expected, atol=1e-5)
    np.testing.assert_allclose(halves.shares, [0.5, 0.5])


@pytest.mark.parametrize("likelihood", ["gaussian", "ordinal"])
def test_folded_in_users_are_predicted_almost_as_well_as_trained_ones(likelihood):
    rows = planted(9000)
    train, test = held_out(replace(rows, values=rows.values.round().clip(1, 5)))
    test = test.take(test.users < 20)
    algorithm = BayesianFM(likelihood=likelihood, epochs=30)
    without = trained(algorithm, train.take(train.users >= 20))
    folded = without.fold_in(train.take(train.users < 20), harness.Runtime())
    assert rmse(folded, train, test) < rmse(trained(algorithm, train), train, test) + 0.04
    assert rmse(folded, train, test) < 0.65 * rmse(without, train, test)
