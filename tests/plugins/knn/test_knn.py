import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

import harness
from harness.data.stored import pack, unpack
from harness_plugins.knn.algorithm import KNN
from harness_plugins.svd.baseline import Baseline
from plugins.interactions import in_contexts
from samples import held_out, planted, ratings_of, real_data, rmse, trained

DENSE = planted(9000, n_users=170, n_items=150)
# Most lists here meet fewer others than there are, which takes the kernel's other path.
SPARSE = planted(900, n_users=170, n_items=150)

both_ways = pytest.mark.parametrize("by", ["item", "user"])


def every_pair(rows):
    users, items = np.divmod(np.arange(rows.n_users * rows.n_items), rows.n_items)
    return harness.Queries(users=users, items=items)


def in_numpy(algorithm, rows):
    """Every prediction, users by items, from dense matrices."""
    baseline = trained(Baseline(), rows).predict(every_pair(rows)).reshape(rows.n_users, -1).astype(float)
    rated, residuals = np.zeros((2, *baseline.shape))
    rated[rows.users, rows.items] = 1
    residuals[rows.users, rows.items] = rows.values - baseline[rows.users, rows.items]
    if algorithm.by == "user":
        rated, residuals = rated.T, residuals.T
    shared, squares = rated.T @ rated, (residuals**2).T @ rated
    with np.errstate(all="ignore"):
        similarities = residuals.T @ residuals / np.sqrt(squares * squares.T)
        similarities *= (shared - 1) / (shared - 1 + algorithm.shrinkage)
    similarities[(shared < 2) | np.eye(len(shared), dtype=bool)] = 0
    votes = np.zeros(rated.shape)
    for subject, row in enumerate(similarities):
        nearest = np.argsort(-row)[: None if algorithm.candidates == "auto" else algorithm.candidates]
        counted = rated[:, nearest] * (rated[:, nearest].cumsum(axis=1) <= algorithm.neighbours)
        weights = counted * row[nearest].clip(0)
        totals = np.maximum(weights.sum(axis=1) + algorithm.damping, 1e-30)
        votes[:, subject] = (weights * residuals[:, nearest]).sum(axis=1) / totals
    return baseline + (votes.T if algorithm.by == "user" else votes)


@both_ways
@pytest.mark.parametrize("rows", [DENSE, SPARSE], ids=["dense", "sparse"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"neighbours": 3, "damping": 0}, {"shrinkage": 0, "neighbours": 10**9}, {"candidates": 7}],
)
def test_predictions_match_numpy(by, rows, settings):
    algorithm = KNN(by=by, **settings)
    predictions = trained(algorithm, rows).predict(every_pair(rows))
    np.testing.assert_allclose(predictions, in_numpy(algorithm, rows).ravel(), atol=1e-4)


@both_ways
@pytest.mark.parametrize("neighbours", [2, 40])
def test_ranking_scores_are_the_predictions(by, neighbours):
    model = trained(KNN(by=by, neighbours=neighbours, damping=0), DENSE)
    expected = model.predict(every_pair(DENSE)).reshape(DENSE.n_users, -1)
    users = np.random.default_rng(0).integers(DENSE.n_users, size=37)
    np.testing.assert_array_equal(
        model.score_items(harness.Queries(users=users, items=0 * users)), expected[users]
    )


@both_ways
def test_threads_saving_and_the_order_of_queries_change_nothing(by):
    queries = every_pair(DENSE)
    expected = trained(KNN(by=by), DENSE).predict(queries)
    model = unpack(*pack(trained(KNN(by=by), DENSE, threads=3)))
    for count in 0, 1, 500:
        chosen = np.random.default_rng(0).integers(len(queries), size=count)
        np.testing.assert_array_equal(model.predict(queries.take(chosen)), expected[chosen])


@both_ways
def test_unseen_users_and_items_get_the_baseline(by):
    rows = ratings_of(DENSE.users, DENSE.items, DENSE.values, n_users=171, n_items=151)
    cold = harness.Queries(users=[170, 170, 0], items=[150, 0, 150])
    np.testing.assert_array_equal(
        trained(KNN(by=by), rows).predict(cold), trained(Baseline(), rows).predict(cold)
    )


def test_equal_ratings_are_predicted_exactly():
    model = trained(KNN(damping=0, shrinkage=0), replace(DENSE, values=np.zeros(len(DENSE))))
    assert not model.predict(DENSE.queries).any()
    assert not model.score_items(DENSE.queries.take(slice(3))).any()


@pytest.mark.parametrize("unit", [2**-20, 2**30])
def test_the_scale_does_not_matter(unit):
    scaled = trained(KNN(), replace(DENSE, values=DENSE.values * unit)).predict(DENSE.queries)
    np.testing.assert_allclose(scaled / unit, trained(KNN(), DENSE).predict(DENSE.queries), atol=1e-4)


def test_a_pair_rated_in_several_contexts_counts_once_with_its_mean():
    rows = replace(DENSE, values=DENSE.values.round())
    twice = in_contexts(rows, rows.values - 1, rows.values + 1)
    expected = trained(KNN(), rows).predict(rows.queries)
    np.testing.assert_allclose(trained(KNN(), twice).predict(rows.queries), expected, atol=1e-4)


def test_a_known_user_folded_in_is_predicted_about_the_same():
    model = trained(KNN(), DENSE)
    rows = DENSE.take(DENSE.users == 9)
    new = ratings_of(0 * rows.users, rows.items, rows.values, n_items=DENSE.n_items)
    folded = model.fold_in(new, harness.Runtime())
    np.testing.assert_allclose(folded.predict(new.queries), model.predict(rows.queries), atol=0.05)
    assert trained(KNN(by="user"), DENSE).fold_in(new, harness.Runtime()) is None


@both_ways
@pytest.mark.parametrize(("user", "item"), [(-1, 0), (170, 0), (0, -1), (0, 150)])
def test_queries_outside_the_model_are_refused(by, user, item):
    with pytest.raises(ValueError, match="must be numbered"):
        trained(KNN(by=by), SPARSE).predict(harness.Queries(users=[user], items=[item]))


@pytest.mark.parametrize("lists", ["nearest", "residuals"])
@pytest.mark.parametrize("column", ["starts", "others"])
def test_a_damaged_model_is_refused(lists, column):
    model = trained(KNN(), SPARSE)
    target = getattr(getattr(model, lists), column)
    outline, arrays = pack(model)
    with pytest.raises(ValueError, match="must"):
        unpack(outline, [array + 1000 if array is target else array for array in arrays])


def test_150_000_users_need_no_square_of_memory():
    rows = planted(450_000, n_users=150_000, n_items=5000)
    tracemalloc.start()
    try:
        model = trained(KNN(by="user"), rows, threads=2)
        scores = model.score_items(rows.queries.take(slice(100)))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert np.isfinite(scores).all()
    assert len(model.nearest.others) > 0
    assert peak < 100e6


def test_accuracy_on_movielens_100k():
    rows = harness.load(real_data("ml-100k/u.data"))
    folds = np.random.default_rng(0).permutation(len(rows)) % 5
    splits = [(rows.take(folds != fold), rows.take(folds == fold)) for fold in range(5)]
    assert np.mean([rmse(trained(KNN(), train), train, test) for train, test in splits]) <= 0.920


@both_ways
def test_it_is_as_accurate_as_surprise(by):
    pytest.importorskip("surprise")
    from harness_plugins.peers.surprise import SurpriseKNN

    train, test = held_out(DENSE)
    ours, theirs = (trained(algorithm, train) for algorithm in (KNN(by=by, damping=0), SurpriseKNN(by=by)))
    assert rmse(ours, train, test) <= rmse(theirs, train, test) + 0.002
