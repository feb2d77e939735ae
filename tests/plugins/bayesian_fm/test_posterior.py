"""The sampler against brute force: draws from the documented prior, weighted by their likelihood."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from scipy.special import ndtr, ndtri

import harness
from harness_plugins.bayesian_fm import BayesianFM
from samples import ratings_of, trained

DRAWS = 400_000
SWEEPS = 4000
# Every pair of two users and three items. The last is never rated.
USERS, ITEMS = np.array([0, 0, 0, 1, 1, 1]), np.array([0, 1, 2, 0, 1, 2])
RATED = slice(5)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def group(rng, count, usual_variances):
    """Draw × member × column, with one variance for each draw and column."""
    variances = np.asarray(usual_variances) / rng.standard_gamma(2, (DRAWS, 1, len(usual_variances)))
    return np.sqrt(variances) * rng.standard_normal((DRAWS, count, len(usual_variances)))


def usual_variances(count, interactions):
    return np.array([1 / 3 / count, np.sqrt(interactions / (count * (count - 1) / 2))])


def side(rng, count, variances):
    return group(rng, 1, variances / 3) + group(rng, count, variances)


def fm(*vectors):
    biases = sum(vector[..., 0] for vector in vectors)
    return biases + sum(a[..., 1] * b[..., 1] for a, b in combinations(vectors, 2))


def noise_precisions(rng):
    by_user, by_item = rng.gamma(25, 1 / 25, (DRAWS, 2)), rng.gamma(25, 1 / 25, (DRAWS, 3))
    return rng.gamma(2, 2, (DRAWS, 1)) * by_user[:, USERS[RATED]] * by_item[:, ITEMS[RATED]]


def categories(columns, names, groups):
    columns = np.asarray(columns).reshape(len(columns), -1)
    return harness.Features(
        starts=np.arange(len(columns) + 1) * columns.shape[1],
        columns=columns.ravel(),
        values=np.ones(columns.size),
        names=harness.Ids.of(names),
        groups=groups,
        group_names=tuple(map(str, sorted(set(groups)))),
    )


def sampled(train, seed=0, **settings):
    algorithm = BayesianFM(factors=1, epochs=SWEEPS, burn_in=100, snapshots=SWEEPS, **settings)
    return trained(algorithm, train, seed)


def drawn_scores(model, *vector_numbers):
    """Row × draw, since each snapshot holds one draw."""
    return fm(*(model.snapshots[numbers] for numbers in vector_numbers))


def test_gaussian_with_rated_items_and_sessions(rng):
    days = np.array([0, 0, 1, 0, 1, 1])
    rows = ratings_of(USERS, ITEMS, [5, 4, 1, 2, 3.5, 0], days * harness.DAY)
    train = rows.take(RATED)
    variances = usual_variances(2, 0.15)
    activity = np.log1p([3, 2])
    basics = np.column_stack((np.ones(2), (activity - activity.mean()) / 0.5))
    rated_items = np.array([[1, 1, 1] / np.sqrt(3), [1, 1, 0] / np.sqrt(2)])
    users = basics @ group(rng, 2, variances / 3) + rated_items @ group(rng, 3, variances / 3)
    users += group(rng, 2, variances)
    sessions = group(rng, 4, [1 / 30])[:, 2 * USERS + days, 0]
    scores = fm(users[:, USERS], side(rng, 3, variances)[:, ITEMS]) + sessions
    precisions = noise_precisions(rng)
    errors = (train.values - train.mean) / train.spread - scores[:, RATED]
    weights = (np.sqrt(precisions) * np.exp(-precisions * errors**2 / 2)).prod(axis=1)

    features = ["user", "item", "rated_items"]
    model = sampled(train, features=features, likelihood="gaussian", sessions=[86_400])

    expected = train.mean + train.spread * np.average(scores, axis=0, weights=weights)
    np.testing.assert_allclose(model.predict(rows.queries), expected, atol=0.08)


def test_ordinal_with_context(rng):
    levels, contexts = np.array([2, 2, 0, 0, 1]), np.array([0, 1, 0, 1, 0, 1])
    rows = replace(ratings_of(USERS, ITEMS, [*levels, 0]), features=categories(contexts, "ab", [0, 0]))
    variances = usual_variances(3, 4)
    vectors = (
        side(rng, 2, variances)[:, USERS],
        side(rng, 3, variances)[:, ITEMS],
        group(rng, 2, variances)[:, contexts],
    )
    scores = fm(*vectors)
    counts = np.bincount(levels) + 0.5
    centres = ndtri(counts.cumsum()[:-1] / counts.sum()) + rng.normal(0, 10**-0.5, (DRAWS, 1, 2))
    cuts = centres + group(rng, 2, [1 / 50, 1 / 50])
    edges = np.pad(cuts, [(0, 0), (0, 0), (1, 1)], constant_values=(-np.inf, np.inf))
    roots = np.sqrt(noise_precisions(rng))
    low, high = (ndtr((edges[:, USERS[RATED], levels + n] - scores[:, RATED]) * roots) for n in (0, 1))
    weights = (high - low).prod(axis=1) * (cuts[..., 0] < cuts[..., 1]).all(axis=1)

    model = sampled(rows.take(RATED), features=["user", "item", "context"], likelihood="ordinal")

    np.testing.assert_allclose(model.link.cuts, np.average(cuts, axis=0, weights=weights), atol=0.07)
    # Levels at the ends leave heavy tails, in which a mean is slow to settle.
    shares = ndtr(drawn_scores(model, USERS, 2 + ITEMS, 5 + contexts)).mean(axis=1)
    np.testing.assert_allclose(shares, np.average(ndtr(scores), axis=0, weights=weights), atol=0.04)


def test_probit_on_a_plain_table(rng):
    labels = np.array([1, 1, 0, 1, 1])
    rows = ratings_of(range(6), [0] * 6, [*labels, 0], feedback="labels", has_ids=False)
    rows = replace(rows, features=categories(np.column_stack((USERS, 2 + ITEMS)), "abcde", [0, 0, 1, 1, 1]))
    variances = usual_variances(2, 4)
    scores = group(rng, 1, [1])[..., 0]
    scores = scores + fm(group(rng, 2, variances)[:, USERS], group(rng, 3, variances)[:, ITEMS])
    chances = ndtr(scores - ndtri(1.5 / 6))
    weights = np.where(labels, chances[:, RATED], 1 - chances[:, RATED]).prod(axis=1)

    # One chain's mean has a standard error of up to 0.012.
    found = np.mean([sampled(rows.take(RATED), seed).predict(rows.queries) for seed in range(3)], axis=0)

    expected = np.average(chances, axis=0, weights=weights)
    np.testing.assert_allclose(found, expected, atol=0.025)
