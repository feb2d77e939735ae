from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import harness
from harness.conformance import parametrize_with_checks
from harness.data import reading
from harness_plugins.features import BLOCKS
from harness_plugins.fm import FactorizationMachine
from harness_plugins.svd import BiasedSVD
from samples import held_out, planted, ratings_of, real_data, rmse, trained


def with_feedback(rows, feedback):
    values = {"ratings": rows.values, "labels": rows.values > 3.5, "implicit": np.ones(len(rows))}[feedback]
    return replace(rows, values=values, catalog=replace(rows.catalog, feedback=feedback))


def table_of(x, target):
    return harness.load(pd.DataFrame(x).add_prefix("x").assign(target=target), layout="features")


@parametrize_with_checks(FactorizationMachine(order=3, factors=8), FactorizationMachine(loss="bpr"))
def test_contract(algorithm, check):
    check(algorithm)


@pytest.mark.parametrize("feedback", ["ratings", "labels", "implicit"])
@pytest.mark.parametrize("blocks", [["user", "item"], ["item", "months"], [*BLOCKS[:4], "day", "last_item"]])
def test_threads_do_not_change_the_result(feedback, blocks):
    train = with_feedback(planted(60_000, 600, 200), feedback)
    algorithm = FactorizationMachine(features=blocks, epochs=2, factors=8)
    one, three = (trained(algorithm, train, threads=threads) for threads in (1, 3))
    np.testing.assert_array_equal(one.predict(train.queries), three.predict(train.queries))
    assert one.loss == three.loss


@pytest.mark.parametrize(
    ("feedback", "output"), [("ratings", "rating"), ("labels", "probability"), ("implicit", "score")]
)
def test_the_loss_follows_the_feedback(feedback, output):
    assert FactorizationMachine().output_for(with_feedback(planted(), feedback)) == output


@pytest.mark.parametrize(
    ("feedback", "settings", "reason"),
    [
        ("implicit", {"loss": "squared"}, "needs ratings"),
        ("ratings", {"loss": "logistic"}, "needs labels"),
        ("implicit", {"features": ["user", "day"]}, "tells items apart"),
        ("ratings", {"features": ["context"]}, "needs context columns"),
    ],
)
def test_what_cannot_work_is_refused(feedback, settings, reason):
    assert reason in FactorizationMachine(**settings).refusal(with_feedback(planted(), feedback))


def test_bpr_is_refused_on_a_plain_table():
    assert "needs user and item ids" in FactorizationMachine(loss="bpr").refusal(
        table_of(np.eye(3), [0, 1, 0])
    )


@pytest.mark.parametrize("feedback", ["ratings", "labels", "implicit"])
def test_a_learning_rate_of_ten_is_reported_as_divergence(feedback):
    with pytest.raises(harness.ModelError, match=r"diverged in epoch \d"):
        harness.fit("fm", with_feedback(planted(), feedback), learning_rate=10)


@pytest.mark.parametrize(("centre", "spread"), [(1e6, 1e5), (1e6, 10), (0, 1e6), (0, 1e-6)])
def test_the_scale_of_a_feature_does_not_matter(centre, spread):
    x = np.random.default_rng(0).normal(size=(3000, 3))
    train, test = held_out(table_of(centre + spread * x, 2 * x[:, 0] + x[:, 1] * x[:, 2]))
    assert rmse(trained(FactorizationMachine(), train), train, test) < 0.25


def test_the_scale_of_the_ratings_does_not_matter():
    train = planted()
    plain, scaled = (
        trained(FactorizationMachine(), rows).predict(train.queries)
        for rows in (train, replace(train, values=1000 * train.values - 5000))
    )
    np.testing.assert_allclose((scaled + 5000) / 1000, plain, atol=1e-3)


def test_only_order_three_learns_a_product_of_three():
    x = np.random.default_rng(0).uniform(-1.7, 1.7, (4000, 4))
    train, test = held_out(table_of(x, x[:, :3].prod(axis=1)))
    pairs, triples = (rmse(trained(FactorizationMachine(order=m), train), train, test) for m in (2, 3))
    assert triples < 0.3 < 0.8 < pairs


@pytest.mark.parametrize("order", [2, 4])
def test_a_wide_table_of_like_columns_trains(order):
    rng = np.random.default_rng(0)
    signal = rng.normal(size=600)
    train, test = held_out(table_of(signal[:, None] + rng.normal(0, 0.5, (600, 300)), signal))
    assert rmse(trained(FactorizationMachine(order=order), train), train, test) < 0.4


@pytest.mark.parametrize(("n_users", "n_items"), [(10_000, 20), (20, 10_000)])
@pytest.mark.parametrize("blocks", ["auto", ["user", "item"]])
def test_the_defaults_settle_where_thousands_of_rows_pull_one_vector(n_users, n_items, blocks):
    rows = planted(140_000, n_users, n_items)
    p, q = np.random.default_rng(1).normal(size=(2, 10_000))
    train, test = held_out(replace(rows, values=p[rows.users] * q[rows.items]))
    model = trained(FactorizationMachine(features=blocks, factors=16), train)
    assert rmse(model, train, test) < 0.3 * train.spread


def test_the_last_item_predicts_the_next():
    steps, n_users, n_items = 12, 300, 60
    first = np.random.default_rng(0).integers(n_items, size=(n_users, 1))
    users, times = np.divmod(np.arange(n_users * steps), steps)
    items = ((first + np.arange(steps)) % n_items).ravel()
    log = ratings_of(users, items, np.ones(len(users)), times, feedback="implicit")
    train, test = log.take(times < steps - 1), log.take(times == steps - 1)
    vectors = trained(FactorizationMachine(features=["item", "last_item"]), train).vectors(test.queries)
    assert ((vectors.queries @ vectors.items.T).argmax(axis=1) == test.items).mean() > 0.9


@pytest.mark.parametrize("feedback", ["ratings", "labels", "implicit"])
@pytest.mark.parametrize("rows", [1, 2, 6])
def test_the_smallest_data_gives_finite_predictions(feedback, rows):
    everything = ratings_of([0, 0, 0, 1, 1, 1], [0, 1, 2, 0, 1, 2], np.full(6, 4))
    model = trained(FactorizationMachine(), with_feedback(everything.take(slice(rows)), feedback))
    assert np.isfinite(model.predict(everything.queries)).all()


def test_embeddings_are_read_by_name_and_survive_saving(tmp_path):
    frame = pd.DataFrame({"user": ["ann", "ann", "bo"], "item": ["x", "y", "x"], "rating": [1, 5, 3]})
    fitted = harness.fit("fm", frame, features=["user", "item"], factors=4)
    fitted.save(tmp_path / "model")
    model = harness.load_model(tmp_path / "model").model
    table = model.embeddings()
    assert list(table.index) == ["user=ann", "user=bo", "item=x", "item=y"]
    user, item = table.loc["user=bo"].to_numpy(), table.loc["item=y"].to_numpy()
    assert fitted.predict("bo", "y") == pytest.approx(model.mean + user[0] + item[0] + user[1:] @ item[1:])
    with pytest.raises(harness.InputError, match="orders 2 to 2"):
        model.embeddings(order=3)


def test_a_new_user_is_folded_in_from_ratings():
    rows = planted()
    model = trained(FactorizationMachine(), rows.take(rows.users >= 20))
    known, asked = held_out(rows.take(rows.users < 20))
    assert rmse(model.fold_in(known, harness.Runtime()), rows, asked) < 0.7 * rmse(model, rows, asked)


def test_a_model_with_mismatched_arrays_raises_and_reads_nothing():
    train = planted()
    model = trained(FactorizationMachine(features=["user", "item", "day"], epochs=1), train)
    for change in ({"order": 3}, {"weights": model.learned.weights[:5]}, {"factors": (model.item_factors,)}):
        with pytest.raises(ValueError, match="do not fit"):
            replace(model, learned=replace(model.learned, **change)).predict(train.queries)
    with pytest.raises(IndexError):
        model.predict(harness.Queries(users=[0], items=[train.n_items]))


def test_the_default_blocks_beat_biased_svd_on_movielens():
    train, test = held_out(harness.load(real_data("ml-100k/u.data")))
    ours, plain = (rmse(trained(kind(), train), train, test) for kind in (FactorizationMachine, BiasedSVD))
    assert ours < plain - 0.005


def test_context_lowers_the_error_on_depaulmovie():
    context = ["Time", "Location", "Companion"]
    train, test = held_out(harness.load(real_data("depaulmovie/ratings.txt"), context=context))
    without, with_context = (
        rmse(trained(FactorizationMachine(features=["user", "item", *more]), train), train, test)
        for more in ([], ["context"])
    )
    assert with_context < without - 0.01


def test_it_beats_logistic_regression_on_frappe():
    options = reading.ReadOptions(test=real_data("frappe-libfm/frappe.test.libfm"))
    data = reading.read(real_data("frappe-libfm/frappe.validation.libfm"), options)
    train, test = data.ratings.take(data.given[0].train), data.ratings.take(data.given[0].test)
    linear = LogisticRegression(max_iter=300).fit(train.features.to_scipy(), train.values)
    theirs = roc_auc_score(test.values, linear.decision_function(test.features.to_scipy()))
    ours = roc_auc_score(test.values, trained(FactorizationMachine(), train).predict(test.queries))
    assert ours > theirs + 0.01


def test_unscaled_breast_cancer_reaches_an_auc_of_99_percent():
    table = table_of(*load_breast_cancer(return_X_y=True))
    folds = np.random.default_rng(0).permutation(len(table)) % 5
    areas = []
    for fold in range(5):
        test, model = table.take(folds == fold), trained(FactorizationMachine(), table.take(folds != fold))
        areas.append(roc_auc_score(test.values, model.predict(test.queries)))
    assert np.mean(areas) >= 0.99


@pytest.mark.parametrize("features", [("user", "item", "day"), ("item",)])
def test_a_user_outside_the_model_is_refused(features):
    model = trained(FactorizationMachine(features=features, epochs=1), planted())
    with pytest.raises(ValueError, match="users must be numbered from 0 to 149"):
        model.predict(harness.Queries(users=[-1], items=[0]))
