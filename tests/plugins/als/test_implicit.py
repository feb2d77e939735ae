from dataclasses import replace

import numpy as np
import pytest

import harness
from harness.data.stored import pack, unpack
from harness_plugins.als.implicit import ImplicitALS
from harness_plugins.popular import Popular
from plugins.interactions import clicks, in_contexts, ndcg
from samples import held_out, planted, ratings_of, real_data, trained

CLICKS = clicks(5000, n_users=300, n_items=30)


def dense(rows, algorithm):
    """Whether each pair has met, and its confidence."""
    strengths = np.zeros((rows.n_users, rows.n_items))
    strengths[rows.users, rows.items] = rows.values
    growth = np.log2(1 + strengths) if algorithm.confidence == "log" else strengths
    return strengths > 0, 1 + algorithm.alpha * growth


def exact_step(met, confidences, others, penalty):
    others = others.astype(np.float64)
    return [
        np.linalg.solve(others.T * c @ others + penalty * np.eye(others.shape[1]), others.T @ (c * wanted))
        for wanted, c in zip(met, confidences, strict=True)
    ]


@pytest.mark.parametrize("factors", [1, 5, 16, 21, 40, 64, 150])
@pytest.mark.parametrize("solver", [{"solver": "exact"}, {"cg_steps": 100}])
@pytest.mark.parametrize("confidence", ["log", "linear"])
def test_a_solved_step_matches_numpy_on_the_dense_matrix(factors, solver, confidence):
    algorithm = ImplicitALS(
        factors=factors, epochs=2, regularization=5, alpha=2, confidence=confidence, **solver
    )
    model = trained(algorithm, CLICKS)
    met, confidences = dense(CLICKS, algorithm)
    expected = exact_step(met.T, confidences.T, model.user_factors, 5)
    np.testing.assert_allclose(model.item_factors, expected, atol=1e-4)


@pytest.mark.parametrize("solver", ["cg", "exact"])
def test_loss_is_the_stated_one_and_never_rises(solver):
    algorithm = ImplicitALS(factors=8, regularization=3, solver=solver)
    met, confidences = dense(CLICKS, algorithm)
    previous = np.inf
    for model in algorithm.epochs(CLICKS, harness.Runtime()):
        p, q = model.user_factors.astype(np.float64), model.item_factors.astype(np.float64)
        stated = (confidences * (met - p @ q.T) ** 2).sum() + 3 * ((p**2).sum() + (q**2).sum())
        assert model.loss * len(CLICKS) == pytest.approx(stated, rel=1e-5)
        assert stated < previous
        previous = stated


def scores(rows, **runtime):
    return trained(ImplicitALS(factors=8, epochs=3), rows, **runtime).predict(CLICKS.queries)


def test_threads_do_not_change_the_result():
    rows = clicks(40_000, 5000, 300)
    np.testing.assert_array_equal(scores(rows, threads=1), scores(rows, threads=3))


def test_every_rating_is_one_interaction():
    ones = replace(CLICKS, values=np.ones(len(CLICKS)))
    np.testing.assert_array_equal(scores(ratings_of(ones.users, ones.items, CLICKS.values - 3)), scores(ones))


def test_only_labels_of_one_are_interactions():
    liked = CLICKS.values > 1
    labels = ratings_of(CLICKS.users, CLICKS.items, liked, feedback="labels")
    np.testing.assert_array_equal(scores(labels), scores(replace(CLICKS, values=liked).take(liked)))
    assert "every label is 0" in ImplicitALS().refusal(labels.take(~liked))


def test_a_pair_met_in_several_contexts_adds_up():
    split = in_contexts(CLICKS, CLICKS.values * 0.25, CLICKS.values * 0.75)
    np.testing.assert_allclose(scores(split), scores(CLICKS), atol=1e-5)


def test_unseen_users_are_served_as_the_average_user_and_change_nothing():
    rows = ratings_of(CLICKS.users, CLICKS.items, CLICKS.values, n_users=400, n_items=31, feedback="implicit")
    np.testing.assert_allclose(scores(rows), scores(CLICKS), atol=1e-5)
    queries = harness.Queries(users=np.full(31, 399), items=np.arange(31))
    cold = trained(ImplicitALS(), rows).predict(queries)
    assert np.corrcoef(cold[:30], np.bincount(rows.items, np.log2(1 + rows.values)))[0, 1] > 0.8
    assert cold[30] == 0


def test_defaults_find_the_two_tastes_in_a_toy_example():
    rows = ratings_of([0, 0, 1, 1, 2, 3, 3, 4, 4, 5], [0, 1, 0, 1, 0, 2, 3, 2, 3, 2], np.ones(10))
    liked, other = trained(ImplicitALS(), rows).predict(harness.Queries(users=[2, 2], items=[1, 3]))
    assert liked > 0.05 > abs(other)


def test_heavy_strengths_stay_finite():
    rows = replace(CLICKS, values=CLICKS.values**12)
    for algorithm in ImplicitALS(), ImplicitALS(confidence="linear"), ImplicitALS(solver="exact"):
        assert np.isfinite(trained(algorithm, rows).predict(rows.queries)).all()


def test_a_saved_model_folds_in_new_users_by_an_exact_step():
    algorithm = ImplicitALS(factors=5, regularization=2)
    model = unpack(*pack(trained(algorithm, CLICKS)))
    new = clicks(300, n_users=20, n_items=30)
    expected = exact_step(*dense(new, algorithm), model.item_factors, 2)
    np.testing.assert_allclose(model.fold_in(new, harness.Runtime()).user_factors, expected, atol=1e-4)


def test_it_outputs_scores_from_any_feedback():
    for rows in CLICKS, planted():
        assert ImplicitALS().refusal(rows) is None
        assert ImplicitALS().output_for(rows) == "score"


def test_it_ranks_movielens_far_better_than_popularity():
    train, test = held_out(harness.load(real_data("ml-100k/u.data")))
    assert ndcg(ImplicitALS(), train, test) > 1.5 * ndcg(Popular(), train, test)
