"""The kernel against the FM written out term by term."""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pytest

import harness
from harness_plugins.features import BLOCKS, Design
from harness_plugins.fm import FactorizationMachine, habits
from samples import ratings_of, trained

RUNTIME = harness.Runtime()


def random_table(rng, rows, prefix):
    """A number and a category."""
    columns = np.column_stack((np.zeros(rows), rng.integers(1, 3, rows)))
    return harness.Features(
        starts=2 * np.arange(rows + 1),
        columns=columns.ravel(),
        values=np.column_stack((rng.normal(5, 2, rows), np.ones(rows))).ravel(),
        names=harness.Ids.of([f"{prefix}size", f"{prefix}kind=a", f"{prefix}kind=b"]),
        groups=[0, 1, 1],
        group_names=(f"{prefix}size", f"{prefix}kind"),
    )


def rich_ratings(loss, rows=40):
    """Data with every block. For BPR each user has one of two items, so the rival is always the other."""
    rng = np.random.default_rng(0)
    users = np.maximum(rng.integers(-2, 4, rows), 0)
    items = users % 2 if loss == "bpr" else rng.integers(2, size=rows)
    train = ratings_of(
        users,
        items,
        {"squared": rng.normal(0, 2, rows), "logistic": rng.integers(2, size=rows), "bpr": np.ones(rows)}[
            loss
        ],
        rng.integers(3 * harness.DAY, size=rows),
        feedback={"squared": "ratings", "logistic": "labels", "bpr": "implicit"}[loss],
        user_features=random_table(rng, 4, ""),
        item_features=random_table(rng, 2, ""),
    )
    return replace(train, features=random_table(rng, rows, "row_"))


def names_of(design):
    return design.expanded(harness.Queries(users=[0], items=[0])).names


def parameters_of(model, design, order):
    """The weights as the first column, then the vectors of each order."""
    frames = [model.embeddings(m).reindex(list(names_of(design)), fill_value=0) for m in range(2, order + 1)]
    return np.hstack(
        [frames[0][["weight"]], *(frame.drop(columns="weight") for frame in frames)], dtype=float
    )


@cache
def subsets_of(data, shape, size):
    """Every subset of the features, and the product of its values in each row."""
    subsets = np.array(list(combinations(range(shape[1]), size)))
    return subsets, np.frombuffer(data, np.float32).reshape(shape).astype(float)[:, subsets].prod(axis=2)


def naive_scores(x, intercept, parameters, order):
    scores = intercept + x @ parameters[:, 0]
    for m, vectors in enumerate(np.hsplit(parameters[:, 1:], order - 1), 2):
        subsets, products = subsets_of(x.tobytes(), x.shape, m)
        scores = scores + products @ vectors[subsets].prod(axis=1).sum(axis=1)
    return scores


@pytest.mark.parametrize(("order", "factors"), [(2, 0), (2, 3), (2, 20), (2, 40), (2, 64), (3, 20), (4, 2)])
def test_the_fast_form_equals_the_sum_over_subsets(order, factors):
    train = rich_ratings("squared")
    settings = {"epochs": 2, "init_std": 0.1, "learning_rate": 0.002}
    model = trained(FactorizationMachine(features=BLOCKS, order=order, factors=factors, **settings), train)
    design = Design.of(train, BLOCKS, RUNTIME)
    x = design.matrix(train.queries).toarray()
    expected = naive_scores(x, model.mean, parameters_of(model, design, order), order)
    np.testing.assert_allclose(model.predict(train.queries), expected, atol=5e-5)


@pytest.mark.parametrize("blocks", [BLOCKS, ("user", "item"), ("attributes", "context")], ids=len)
@pytest.mark.parametrize("order", [2, 3])
@pytest.mark.parametrize("loss", ["squared", "logistic", "bpr"])
def test_a_small_step_follows_the_finite_differences_of_the_objective(loss, order, blocks, monkeypatch):
    for role in habits.BRAKES:
        monkeypatch.setitem(habits.BRAKES, role, habits.Brakes((0, 0), (0, 0)))
    train, step, penalty = rich_ratings(loss), 1e-5, 0.3
    design = Design.of(train, blocks, RUNTIME)
    x = design.matrix(train.queries, training=True).toarray()
    rivals = design.matrix(replace(train.queries, items=1 - train.items), training=True).toarray()
    uses = (x != 0).sum(axis=0)
    if loss == "bpr":
        of_items = np.array([name.startswith(("item", "rater")) for name in names_of(design)])
        uses = uses + of_items * (rivals != 0).sum(axis=0)

    def row_losses(intercept, parameters):
        scores = naive_scores(x, intercept, parameters, order)
        if loss == "squared":
            return (scores - train.values) ** 2 / 2
        if loss == "bpr":
            scores = scores - naive_scores(rivals, intercept, parameters, order)
        return np.logaddexp(0, scores) - train.values * scores

    def objective(intercept, parameters):
        return row_losses(intercept, parameters).sum() + penalty / 2 * uses @ (parameters**2).sum(axis=1)

    algorithm = FactorizationMachine(
        features=blocks,
        order=order,
        factors=2,
        epochs=2,
        learning_rate=step,
        regularization=penalty,
        init_std=0.2,
        standardize=False,
    )
    (intercept, before, _), (new_intercept, after, reported) = (
        (model.mean, parameters_of(model, design, order), model.loss)
        for model in algorithm.epochs(train, RUNTIME)
    )
    nudges = 1e-5 * np.eye(before.size).reshape(-1, *before.shape)
    slopes = [(objective(intercept, before + h) - objective(intercept, before - h)) / 2e-5 for h in nudges]
    np.testing.assert_allclose(((before - after) / step).ravel(), slopes, rtol=0.02, atol=0.04)
    slope = (objective(intercept + 1e-5, before) - objective(intercept - 1e-5, before)) / 2e-5
    assert (intercept - new_intercept) / step == pytest.approx(slope, rel=0.02, abs=0.04)
    mean_loss = row_losses(intercept, before).mean()
    assert reported == pytest.approx(2 * mean_loss if loss == "squared" else mean_loss, rel=0.005)
