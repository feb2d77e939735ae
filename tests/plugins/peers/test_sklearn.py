from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression, Ridge

import harness
from harness.conformance import parametrize_with_checks
from harness_plugins.peers import sklearn
from harness_plugins.peers.sklearn import AnyEstimator
from samples import held_out, planted, rmse, trained

TRAIN, TEST = held_out(planted(2000, 50, 60))
LABELS = replace(TRAIN, values=TRAIN.values > 3.5, catalog=replace(TRAIN.catalog, feedback="labels"))


def one_hot(rows):
    return np.hstack((np.eye(rows.n_users)[rows.users], np.eye(rows.n_items)[rows.items]))


@parametrize_with_checks(AnyEstimator(algorithm="Ridge"))
def test_contract(algorithm, check):
    check(algorithm)


@pytest.mark.parametrize("name", ["Ridge", "sklearn.linear_model.Ridge"])
def test_a_regressor_sees_the_feature_blocks(name):
    model = trained(AnyEstimator(algorithm=name, options={"alpha": 7, "tol": 1e-9}), TRAIN)
    expected = Ridge(7).fit(one_hot(TRAIN), TRAIN.values).predict(one_hot(TEST))
    np.testing.assert_allclose(model.predict(TEST.queries), expected, atol=1e-5)


def test_a_classifier_gives_the_probability_of_label_one():
    algorithm = AnyEstimator(algorithm="LogisticRegression")
    expected = LogisticRegression().fit(one_hot(LABELS), LABELS.values).predict_proba(one_hot(TEST))[:, 1]
    assert algorithm.output_for(LABELS) == "probability"
    np.testing.assert_allclose(trained(algorithm, LABELS).predict(TEST.queries), expected, atol=1e-4)


def test_a_regressor_for_dense_input_gets_it_up_to_a_limit(monkeypatch):
    algorithm = AnyEstimator(algorithm="BayesianRidge")
    assert rmse(trained(algorithm, TRAIN), TRAIN, TEST) < TRAIN.spread
    monkeypatch.setattr(sklearn, "_MOST_DENSE_CELLS", 1000)
    with pytest.raises(harness.InputError, match="needs a dense matrix"):
        trained(algorithm, TRAIN)


def test_the_seed_fixes_a_forest_on_any_threads():
    algorithm = AnyEstimator(algorithm="RandomForestRegressor", options={"n_estimators": 3})
    first, again, other = (
        trained(algorithm, TRAIN, seed, threads).predict(TEST.queries)
        for seed, threads in ((0, 1), (0, 2), (1, 1))
    )
    np.testing.assert_array_equal(first, again)
    assert (first != other).any()


@pytest.mark.parametrize(
    ("settings", "rows", "reason"),
    [
        ({"algorithm": "Rigde"}, TRAIN, "Did you mean 'Ridge'"),
        ({"algorithm": "no_such_module.Thing"}, TRAIN, "no_such_module"),
        ({"algorithm": "fractions.Fraction"}, TRAIN, "not a subclass"),
        ({"algorithm": "Ridge", "options": {"alfa": 1}}, TRAIN, "alfa"),
        ({"algorithm": "PCA"}, TRAIN, "neither a regressor nor a classifier"),
        ({"algorithm": "LogisticRegression"}, TRAIN, "does not have labels"),
        ({"algorithm": "LinearSVC"}, LABELS, "no probabilities"),
    ],
)
def test_what_cannot_run_is_refused_with_the_reason(settings, rows, reason):
    assert reason in AnyEstimator(**settings).refusal(rows)
