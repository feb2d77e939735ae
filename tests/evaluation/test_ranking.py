import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import harness
from evaluation.scripted import Answering, Products, constant, table
from harness.evaluation.ranking import last_queries, top_items
from samples import ratings_of

RUNTIME = harness.Runtime()


class Rows(harness.Model):
    def __init__(self, scores):
        self.scores = scores

    def predict(self, queries):
        raise AssertionError("there is a faster way")

    def score_items(self, queries):
        return self.scores[queries.users]


def asking(users):
    return harness.Queries(users=users, items=np.zeros(len(users)))


def seen_in(mask):
    users, items = np.nonzero(mask)
    return ratings_of(users, items, items, n_users=len(mask), n_items=mask.shape[1]).by_user(RUNTIME)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    n_users=st.sampled_from([1, 15, 17, 65, 300]),
    n_items=st.integers(1, 50),
    width=st.integers(0, 20),
    n=st.integers(1, 60),
    density=st.sampled_from([0, 0.3, 1]),
)
def test_every_way_to_rank_agrees_with_a_sort(n_users, n_items, width, n, density):
    rng = np.random.default_rng(0)
    # Small whole numbers multiply exactly, and tie often.
    users, items = (rng.integers(-3, 4, (count, width)).astype(np.float32) for count in (n_users, n_items))
    scores, seen = users @ items.T, rng.random((n_users, n_items)) < density
    order = rng.permutation(n_users)
    tops = [
        top_items(model, asking(order), seen_in(seen), n_items, n, harness.Runtime(threads=threads))
        for model in (Products(users, items), Rows(scores), table(scores))
        for threads in (1, 3)
    ]
    assert all(np.array_equal(top, tops[0]) for top in tops)
    open_scores = np.where(seen, -np.inf, scores)[order]
    found = np.where(tops[0] >= 0, np.take_along_axis(open_scores, tops[0], axis=1), -np.inf)
    assert np.array_equal(found, -np.sort(-open_scores, axis=1)[:, :n])
    assert np.array_equal(tops[0] >= 0, np.isfinite(found))
    assert all(len(set(row[row >= 0])) == (row >= 0).sum() for row in tops[0])


def test_a_list_does_not_depend_on_who_else_is_asked_about():
    rng = np.random.default_rng(0)
    model = Products(rng.normal(size=(200, 9)), rng.normal(size=(500, 9)))
    together = top_items(model, asking(np.arange(200)), None, 500, 10, RUNTIME)
    assert np.array_equal(top_items(model, asking([131]), None, 500, 10, RUNTIME)[0], together[131])
    assert top_items(model, asking([]), None, 500, 10, RUNTIME).shape == (0, 10)


def test_ties_favour_no_item():
    top = top_items(constant(3.0), asking(np.arange(4000)), None, 20, 1, RUNTIME)
    assert np.bincount(top[:, 0]) == pytest.approx(np.full(20, 200), abs=50)


def test_differences_too_small_for_float32_still_order_items():
    assert top_items(table([1 + 1e-12 * np.arange(9)]), asking([0]), None, 9, 3, RUNTIME).tolist() == [
        [8, 7, 6]
    ]


def test_candidates_share_the_time_and_context_of_the_last_training_row():
    context = harness.Features(
        starts=[0, 1, 2, 3, 4],
        columns=[0, 1, 2, 3],
        values=[1, 1, 1, 1],
        names=harness.Ids.of("abcd"),
        groups=[0] * 4,
        group_names=("mood",),
    )
    rows = ratings_of([0, 2, 0, 2], [0, 0, 1, 1], [1, 2, 3, 4], [50, 10, 40, 20])
    queries = last_queries(harness.Ratings(**rows.state() | {"features": context}))
    shown = []
    top_items(Answering(lambda pairs: shown.append(pairs) or pairs.items), queries, None, 2, 1, RUNTIME)
    [pairs] = shown
    assert type(pairs) is harness.Queries
    assert (pairs.users.tolist(), pairs.items.tolist()) == ([0, 0, 1, 1, 2, 2], [0, 1] * 3)
    assert pairs.times.tolist() == [50, 50, 50, 50, 20, 20]
    assert (pairs.features.starts.tolist(), pairs.features.columns.tolist()) == (
        [0, 1, 2, 2, 2, 3, 4],
        [0, 0, 3, 3],
    )


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (Products(np.ones((2, 3)), np.ones((4, 3))), r"shape \(4, 3\), not \(5, 3\)"),
        (Products(np.ones((2, 2)), np.ones((5, 3))), r"shape \(2, 2\), not \(2, 3\)"),
        (Products(np.ones(2), np.ones(5)), "two matrices"),
        (Products(np.full((2, 3), np.nan), np.ones((5, 3))), "vectors returned NaN"),
        (Products(np.full((2, 3), 1e30), np.full((5, 3), -1e30)), "overflow"),
        (Rows(np.ones((2, 4))), r"score_items returned an array of shape \(2, 4\)"),
        (Rows(np.full((2, 5), -np.inf)), "an infinity"),
    ],
)
def test_faulty_answers_are_errors(model, cause):
    with pytest.raises(harness.ModelError, match=cause):
        top_items(model, asking([0, 1]), None, 5, 2, RUNTIME)


@pytest.mark.parametrize(("user", "n_items"), [(2, 5), (-1, 5), (0, 3)])
def test_numbers_outside_the_seen_table_are_refused(user, n_items):
    with pytest.raises(ValueError, match="must be numbered"):
        top_items(constant(1.0), asking([user]), seen_in(np.ones((2, 5), bool)), n_items, 2, RUNTIME)
