from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import harness
from harness.data.stored import pack, unpack
from harness_plugins.als.explicit import ALS
from harness_plugins.svd.baseline import Baseline
from samples import held_out, planted, ratings_of, real_data, rmse, trained

# Items have more ratings than the kernels take in one batch.
ROWS = planted(5000, n_users=300, n_items=30)
WIDTHS = [1, 5, 16, 21, 40, 64, 70]


def snapshots(algorithm, rows=ROWS):
    """Copies of each epoch's model, since the next epoch overwrites it."""
    packed = (pack(model) for model in algorithm.epochs(rows, harness.Runtime()))
    return [unpack(outline, [array.copy() for array in arrays]) for outline, arrays in packed]


def penalties(algorithm, counts):
    return algorithm.regularization * (counts if algorithm.penalty == "count" else np.ones(len(counts)))


def unknowns(model, side):
    factors, biases = getattr(model, f"{side}_factors"), getattr(model, f"{side}_biases")
    return np.column_stack((factors[:, : model.factors], biases)).astype(np.float64)


def normal_equations(algorithm, others, owners, partners, rows=ROWS):
    """For each owner, A and b over its factors and its bias."""
    for owner, penalty in enumerate(penalties(algorithm, np.bincount(owners))):
        met = others[partners[owners == owner]]
        design = np.column_stack((met[:, :-1], np.full(len(met), algorithm.biases)))
        targets = rows.values[owners == owner] - ROWS.mean - met[:, -1]
        yield design.T @ design + penalty * np.eye(met.shape[1]), design.T @ targets


def stated_loss(algorithm, users, items):
    p, q = users[ROWS.users], items[ROWS.items]
    errors = ROWS.values - ROWS.mean - p[:, -1] - q[:, -1] - (p * q)[:, :-1].sum(axis=1)
    sides = (users, ROWS.user_counts), (items, ROWS.item_counts)
    return errors @ errors + sum(penalties(algorithm, counts) @ (x**2).sum(axis=1) for x, counts in sides)


@pytest.mark.parametrize("factors", WIDTHS)
@pytest.mark.parametrize(
    "settings",
    [
        {"regularization": 0.05},
        {"regularization": 2, "penalty": "plain"},
        {"regularization": 0.05, "biases": False},
    ],
)
def test_exact_steps_match_numpy(factors, settings):
    algorithm = ALS(factors=factors, epochs=2, solver="exact", **settings)
    first, second = snapshots(algorithm)
    for side, others, owners, partners in (
        ("user", unknowns(first, "item"), ROWS.users, ROWS.items),
        ("item", unknowns(second, "user"), ROWS.items, ROWS.users),
    ):
        expected = [
            np.linalg.solve(*system) for system in normal_equations(algorithm, others, owners, partners)
        ]
        np.testing.assert_allclose(unknowns(second, side), expected, atol=1e-4)


@pytest.mark.parametrize("factors", WIDTHS)
def test_steps_match_textbook_conjugate_gradient(factors):
    # Without a bias, every unknown has one scale, and preconditioning changes nothing.
    algorithm = ALS(factors=factors, epochs=2, regularization=0.05, biases=False)
    first, second = snapshots(algorithm)
    expected = unknowns(first, "user")
    systems = normal_equations(algorithm, unknowns(first, "item"), ROWS.users, ROWS.items)
    for x, (a, b) in zip(expected, systems, strict=True):
        residual = direction = b - a @ x
        for _ in range(min(3, factors)):
            length = residual @ residual / (direction @ a @ direction)
            x += length * direction
            before, residual = residual, residual - length * a @ direction
            direction = residual + residual @ residual / (before @ before) * direction
    np.testing.assert_allclose(unknowns(second, "user"), expected, atol=1e-4)


def test_enough_steps_reach_the_exact_solution():
    settings = {"factors": 6, "epochs": 3}
    exact, stepped = (
        trained(ALS(solver="exact", **settings), ROWS),
        trained(ALS(cg_steps=50, **settings), ROWS),
    )
    np.testing.assert_allclose(stepped.predict(ROWS.queries), exact.predict(ROWS.queries), atol=1e-4)


@pytest.mark.parametrize("solver", ["cg", "exact"])
@pytest.mark.parametrize("penalty", ["count", "plain"])
def test_loss_is_the_stated_one_and_never_rises(solver, penalty):
    algorithm = ALS(factors=8, epochs=15, regularization=0.1, penalty=penalty, solver=solver)
    models = snapshots(algorithm)
    stated = [stated_loss(algorithm, unknowns(model, "user"), unknowns(model, "item")) for model in models]
    np.testing.assert_allclose([model.loss * len(ROWS) for model in models], stated, rtol=1e-5)
    assert all(later < earlier for earlier, later in pairwise(stated))


def test_the_automatic_penalty_is_the_documented_one():
    rows = planted(12_000, n_users=140, n_items=100)
    model = trained(ALS(factors=14, epochs=3), rows)
    shares = np.minimum(np.arange(1, 15) / 12, 1) ** (0.25 * np.log2(50 / 30))
    expected = np.square(rows.values - model.predict(rows.queries), dtype=np.float64).sum()
    for side, n in ("user", rows.user_counts), ("item", rows.item_counts):
        squares = unknowns(model, side) ** 2
        expected += rows.spread * (2 + 0.8 * n**0.5 + 0.015 * n) @ squares[:, :-1] @ shares
        expected += 2 * squares[:, -1].sum()
    assert model.loss * len(rows) == pytest.approx(expected, rel=1e-5)


def test_finite_differences_find_no_slope_after_an_exact_step():
    algorithm = ALS(factors=4, epochs=1, regularization=0.1, solver="exact")
    model = trained(algorithm, ROWS)
    users, items = unknowns(model, "user"), unknowns(model, "item")
    rng = np.random.default_rng(0)

    def slope(user_step, item_step):
        ends = [stated_loss(algorithm, users + h * user_step, items + h * item_step) for h in (1e-4, -1e-4)]
        return abs(ends[0] - ends[1]) / 2e-4

    assert slope(0, rng.normal(size=items.shape)) < 0.01
    assert slope(rng.normal(size=users.shape), 0) > 1


@pytest.mark.parametrize("solver", ["cg", "exact"])
def test_threads_do_not_change_the_result(solver):
    rows = planted(40_000, 500, 300)
    one, three = (trained(ALS(factors=20, epochs=2, solver=solver), rows, threads=n) for n in (1, 3))
    assert one.loss == three.loss
    np.testing.assert_array_equal(one.predict(rows.queries), three.predict(rows.queries))


@pytest.mark.parametrize("unit", [1e-6, 20, 1e9])
def test_defaults_do_not_depend_on_the_scale(unit):
    scaled = replace(ROWS, values=(ROWS.values - 4) * unit)
    expected = trained(ALS(), ROWS).predict(ROWS.queries)
    np.testing.assert_allclose(trained(ALS(), scaled).predict(ROWS.queries) / unit + 4, expected, atol=2e-3)


@pytest.mark.parametrize("solver", ["cg", "exact"])
@pytest.mark.parametrize("regularization", [1e-12, 1e12])
def test_extreme_penalties_stay_finite(solver, regularization):
    model = trained(ALS(factors=40, regularization=regularization, solver=solver), ROWS)
    assert rmse(model, ROWS, ROWS) <= ROWS.spread * 1.001


@pytest.mark.parametrize("solver", ["cg", "exact"])
def test_equal_ratings_are_predicted_exactly(solver):
    model = trained(ALS(solver=solver), replace(ROWS, values=np.zeros(len(ROWS))))
    assert not model.predict(ROWS.queries).any()


def test_unseen_users_and_items_get_the_mean_and_the_known_bias():
    rows = ratings_of([0, 0, 1, 1], [0, 1, 0, 1], [5, 4, 2, 1], n_users=3, n_items=3)
    model = trained(ALS(), rows)
    predictions = model.predict(harness.Queries(users=[2, 0, 2], items=[2, 2, 0]))
    np.testing.assert_allclose(predictions, 3 + np.array([0, model.user_biases[0], model.item_biases[0]]))
    assert predictions[1] > predictions[2] > 3


def test_a_saved_model_folds_in_new_users_by_an_exact_step():
    algorithm = ALS(factors=5, regularization=0.05)
    model = snapshots(algorithm)[-1]
    new = planted(300, n_users=20, n_items=30, seed=1)
    systems = normal_equations(algorithm, unknowns(model, "item"), new.users, new.items, new)
    expected = [np.linalg.solve(*system) for system in systems]
    np.testing.assert_allclose(unknowns(model.fold_in(new, harness.Runtime()), "user"), expected, atol=1e-4)


def test_folding_in_refuses_another_catalogue():
    with pytest.raises(ValueError, match="number their items"):
        trained(ALS(epochs=1), ROWS).fold_in(planted(300, 20, 31), harness.Runtime())


def test_more_pairs_than_32_bits_count():
    numbers = np.arange(60_000)
    rows = ratings_of(numbers, numbers[::-1], numbers % 5)
    assert rmse(trained(ALS(factors=4, epochs=2), rows), rows, rows) < rows.spread


def test_accuracy_on_movielens_100k():
    rows = harness.load(real_data("ml-100k/u.data"))
    folds = np.random.default_rng(0).permutation(len(rows)) % 5
    splits = [(rows.take(folds != fold), rows.take(folds == fold)) for fold in range(5)]
    assert np.mean([rmse(trained(ALS(), train), train, test) for train, test in splits]) <= 0.912


def test_accuracy_on_movielens_1m():
    train, test = held_out(harness.load(real_data("ml-1m-notime/ratings.dat")))
    assert rmse(trained(ALS(), train, threads=2), train, test) <= 0.848


def test_very_sparse_data_is_not_overfitted():
    train, test = held_out(harness.load(real_data("movietweetings/ratings.dat")))
    assert rmse(trained(ALS(), train), train, test) <= 1.001 * rmse(trained(Baseline(), train), train, test)
