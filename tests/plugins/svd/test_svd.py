from dataclasses import replace

import numpy as np
import pytest

import harness
from harness.native import random_rows
from harness_plugins.svd import Baseline, BiasedSVD, FunkSVD
from harness_plugins.svd.grid import Grid
from samples import held_out, planted, ratings_of, real_data, rmse, trained

STEP, PENALTY, STD, EPOCHS = 0.03, 0.05, 0.1, 2
LITERAL = {"learning_rate": STEP, "regularization": PENALTY, "init_std": STD, "standardize": False}
SURPRISES = {"factors": 100, "epochs": 20, "learning_rate": 0.005, "regularization": 0.02, "init_std": 0.1}


def updates_in_order(train, width, runtime):
    grid, rng = Grid.of(train, 4 * width, runtime), runtime.rng(3)
    assert sorted(zip(grid.users, grid.items, grid.values, strict=True)) == sorted(
        zip(train.users, train.items, train.values, strict=True)
    )
    assert min(grid.n_strips, grid.n_bands) > 1
    for _ in range(EPOCHS):
        route = grid.route(rng)
        for block in np.add.outer(route.strips * grid.n_bands, route.bands).ravel():
            for row in range(grid.starts[block], grid.starts[block + 1]):
                yield grid.users[row], grid.items[row], float(grid.values[row])


@pytest.mark.parametrize(
    ("cls", "factors"),
    [(FunkSVD, 5), *((BiasedSVD, k) for k in (0, 1, 3, 5, 20, 40, 50, 70, 90, 100, 128, 150))],
)
def test_the_kernel_follows_the_equations_update_for_update(cls, factors):
    train, runtime, biased = planted(2500), harness.Runtime(4), cls is BiasedSVD
    model = trained(cls(factors=factors, epochs=EPOCHS, **LITERAL), train, seed=4, threads=2)
    centre, width = 0 if biased else np.sqrt(train.mean / factors), model.user_factors.shape[1]
    p, q = (
        random_rows(counts, factors, runtime, stream, STD, centre)[:, :width].astype(float)
        for stream, counts in ((1, train.user_counts), (2, train.item_counts))
    )
    b, c, errors = np.zeros(train.n_users), np.zeros(train.n_items), []
    for u, i, r in updates_in_order(train, width, runtime):
        e = r - biased * train.mean - b[u] - c[i] - p[u] @ q[i]
        b[u] += biased * STEP * (e - PENALTY * b[u])
        c[i] += biased * STEP * (e - PENALTY * c[i])
        p[u], q[i] = p[u] + STEP * (e * q[i] - PENALTY * p[u]), q[i] + STEP * (e * p[u] - PENALTY * q[i])
        errors.append(e)

    found = model.user_factors, model.item_factors, model.user_biases, model.item_biases
    for actual, expected in zip(found, (p, q, b, c), strict=True):
        np.testing.assert_allclose(actual, expected, atol=2e-5)
    assert model.loss == pytest.approx(np.mean(np.square(errors[-len(train) :])), rel=1e-4)
    u, i = train.users, train.items
    by_hand = biased * train.mean + b[u] + c[i] + (p[u] * q[i]).sum(axis=1)
    np.testing.assert_allclose(model.predict(train.queries), by_hand, atol=1e-4)


@pytest.mark.parametrize("factors", [1, 3, 20])
def test_a_user_folded_in_is_predicted_about_as_well_as_a_trained_one(factors):
    train, test = held_out(planted())
    model = trained(BiasedSVD(factors=factors), train)
    assert rmse(model.fold_in(train, harness.Runtime()), train, test) < rmse(model, train, test) + 0.02


def test_the_baseline_on_a_case_worked_by_hand():
    train = ratings_of([0, 0, 1], [0, 1, 0], [5, 1, 3], n_users=3, n_items=3)
    model = trained(Baseline(epochs=1, user_damping=1, item_damping=2), train)
    # The mean is 3. Items: (2 + 0) / 4 and -2 / 3. Users: (1.5 - 4/3) / 3 and -0.5 / 2.
    assert model.item_biases == pytest.approx([1 / 2, -2 / 3, 0])
    assert model.user_biases == pytest.approx([1 / 18, -1 / 4, 0])
    assert model.loss == pytest.approx(np.mean((model.predict(train.queries) - train.values) ** 2), rel=1e-5)


@pytest.mark.parametrize("cls", [Baseline, FunkSVD, BiasedSVD])
class TestEveryModel:
    def test_any_thread_count_gives_the_same_bits(self, cls):
        train = planted(150_000, 2000, 500)
        first, *others = (trained(cls(epochs=3), train, threads=threads) for threads in (1, 2, 7))
        for other in others:
            assert (other.predict(train.queries) == first.predict(train.queries)).all()
            assert other.loss == first.loss

    @pytest.mark.parametrize(("scale", "shift"), [(1000, 0), (0.001, 0), (5, -17), (1, -10), (1, 1000)])
    def test_defaults_suit_any_scale(self, cls, scale, shift):
        rows = planted()
        train, test = held_out(replace(rows, values=rows.values * scale + shift))
        # With no mean term, Funk SVD learns less the further the ratings lie from zero.
        most = (
            0.8
            if cls is Baseline
            else 0.85
            if cls is FunkSVD and abs(train.mean) > 4 * train.spread
            else 0.65
        )
        assert rmse(trained(cls(), train), train, test) / scale < most

    def test_one_far_outlier_does_not_make_it_diverge(self, cls):
        rows = planted(60_000, 1000, 500)
        train = replace(rows, values=np.append(np.float32(1e5), rows.values[1:]))
        assert np.isfinite(trained(cls(), train).predict(train.queries)).all()

    def test_cold_pairs_get_the_mean_and_the_known_bias(self, cls):
        train = ratings_of([0, 0, 1], [0, 1, 0], [5, 1, 3], n_users=3, n_items=3)
        model = trained(cls(), train)
        biases = [0, model.user_biases[1], model.item_biases[1]]
        assert model.predict(harness.Queries(users=[2, 1, 2], items=[2, 2, 1])) == pytest.approx(
            np.add(3, biases)
        )

    def test_an_index_outside_the_model_is_refused(self, cls):
        model = trained(cls(epochs=1), planted())
        for users, items in (([150], [0]), ([0], [-1])):
            with pytest.raises(IndexError):
                model.predict(harness.Queries(users=users, items=items))


def mean_rmse(dataset, split, *algorithms):
    suite = {"datasets": [dataset], "splits": [split], "algorithms": list(algorithms), "curves": False}
    return harness.run(suite).to_frame().groupby("algorithm").rmse.mean()


def test_accuracy_on_movielens():
    real_data("ml-100k")
    assert mean_rmse({"use": "movielens", "with": {"size": "100k"}}, "kfold", "biased_svd").item() <= 0.912
    million = {"use": "file", "with": {"path": real_data("ml-1m-notime/ratings.dat")}}
    assert mean_rmse(million, {"use": "holdout", "with": {"test": 0.2}}, "biased_svd").item() <= 0.848


def test_equal_settings_give_the_peers_accuracy():
    real_data("ml-100k")
    pytest.importorskip("surprise")
    pytest.importorskip("cornac")
    as_cornac = {"factors": 10, "epochs": 20, "learning_rate": 0.01, "regularization": 0.02}
    found = mean_rmse(
        {"use": "movielens", "with": {"size": "100k"}},
        "kfold",
        {"use": "biased_svd", "name": "as surprise", "with": SURPRISES | {"standardize": False}},
        {
            "use": "biased_svd",
            "name": "as cornac",
            "with": as_cornac | {"init_std": 0.01, "standardize": False},
        },
        "surprise_svd",
        "cornac_mf",
    )
    assert found["surprise_svd"] == pytest.approx(0.934, abs=0.005)  # As in Surprise's README.
    assert found["as surprise"] <= found["surprise_svd"] + 0.005
    assert found["as cornac"] == pytest.approx(found["cornac_mf"], abs=0.01)


def test_defaults_on_other_scales():
    jester = np.loadtxt(real_data("jester/jester5k.csv"), delimiter=",")[:, 1:]
    for source, gain in (
        (np.where(jester == 99, np.nan, jester), 0.95),
        (real_data("movietweetings/ratings.dat"), 1.005),
    ):
        train, test = held_out(harness.load(source))
        baseline, biased, funk = (
            rmse(trained(cls(), train), train, test) for cls in (Baseline, BiasedSVD, FunkSVD)
        )
        assert biased < gain * baseline
        assert funk < test.values.std()
