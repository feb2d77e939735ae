from dataclasses import replace

import numpy as np
import pytest
from pydantic import ValidationError

import harness
from harness.data.repeats import settle
from harness.evaluation.folds import cold_share, folds_of
from harness.evaluation.splits import Cutoff, Given, Holdout, KFold, Latest
from samples import planted, ratings_of

RUNTIME = harness.Runtime()


def numbered(rows):
    """Each row's value is its number."""
    return harness.Data(ratings_of(np.arange(rows) % 7, np.arange(rows), np.arange(rows), np.arange(rows)))


def held_out_values(split, data, runtime=RUNTIME):
    return [test.values.tolist() for _, test in folds_of(split, data, runtime)]


def test_holdout_takes_the_exact_share_and_keeps_rows_whole():
    [(train, test)] = folds_of(Holdout(test=0.3), numbered(300_001), harness.Runtime(threads=2))
    assert len(test) == 90_000
    assert np.array_equal(np.sort(np.concatenate((train.values, test.values))), np.arange(300_001))
    for side in (train, test):
        assert (side.values == side.items).all() and (side.times == side.items).all()
        assert (side.users == side.items % 7).all()


def test_every_row_and_pair_of_rows_is_as_likely_to_be_held_out():
    data = numbered(10)
    masks = np.array(
        [next(Holdout(test=0.3).folds(data, harness.Runtime(seed))).test for seed in range(4000)]
    )
    together = masks.T.astype(float) @ masks / len(masks)
    assert together == pytest.approx(np.where(np.eye(10), 0.3, 3 / 10 * 2 / 9), abs=0.025)


def test_a_seed_gives_the_same_rows_in_every_release():
    # Committed baselines rest on these draws.
    assert held_out_values(Holdout(), numbered(20)) == [[1, 3, 4, 6]]
    assert held_out_values(KFold(folds=3), numbered(8), harness.Runtime(seed=7)) == [
        [2, 4, 7],
        [3, 5, 6],
        [0, 1],
    ]


@pytest.mark.parametrize(("rows", "folds"), [(103, 5), (300, 300)])
def test_kfold_tests_each_row_once_in_parts_of_equal_size(rows, folds):
    parts = held_out_values(KFold(folds=folds), numbered(rows))
    assert sorted(value for part in parts for value in part) == list(range(rows))
    assert len(parts) == folds
    assert {len(part) for part in parts} <= {rows // folds, -(-rows // folds)}


@pytest.mark.parametrize(
    ("split", "expected"),
    [(Latest(), [0, 1, 2, 9, 9]), (Latest(count=1), [0, 1, 1, 1, 1]), (Latest(test=0.9), [0, 1, 4, 16, 36])],
)
def test_latest_leaves_every_user_something_to_train_on(split, expected):
    users = np.repeat(np.arange(5), [1, 2, 5, 18, 40])
    rows = np.arange(len(users))
    [(_, test)] = folds_of(split, harness.Data(ratings_of(users, rows, rows, rows)), RUNTIME)
    assert test.user_counts.tolist() == expected


@pytest.mark.parametrize("threads", [1, 3])
def test_latest_agrees_with_a_sort(threads):
    ratings = planted(rows=150_000, n_users=3000, n_items=400)
    fold = next(Latest(count=4).folds(harness.Data(ratings), harness.Runtime(threads=threads)))
    order = np.lexsort((ratings.times, ratings.users))
    expected = order[ratings.user_counts.cumsum()[:, None] - np.arange(1, 5)]
    assert np.array_equal(np.flatnonzero(fold.test), np.sort(expected, axis=None))


def test_latest_favours_no_items_among_ratings_of_one_time():
    users, items = np.divmod(np.arange(20_000), 10)
    data = harness.Data(ratings_of(users, items, items, np.zeros(20_000)))
    [(_, test)] = folds_of(Latest(count=1), data, RUNTIME)
    assert len(test) == 2000
    assert test.item_counts == pytest.approx(np.full(10, 200), abs=45)


def test_latest_keeps_a_row_that_was_logged_twice_on_one_side():
    history = ratings_of([0, 0, 0, 0], [0, 1, 2, 2], [1, 2, 5, 5], [1, 2, 3, 3])
    data = harness.Data(settle(history, "latest"), history=history)
    [(train, test)] = folds_of(Latest(count=1), data, RUNTIME)
    assert (train.items.tolist(), test.items.tolist()) == ([0, 1], [2])


@pytest.mark.parametrize("date", ["1970-01-04", "1970-01-04T02:00:00+02:00"])
def test_cutoff_tests_from_its_date_on(date):
    times = np.array([0, 3 * harness.DAY - 1, 3 * harness.DAY, 9 * harness.DAY])
    data = harness.Data(ratings_of([0] * 4, range(4), range(4), times))
    assert held_out_values(Cutoff(date=date), data) == [[2, 3]]


@pytest.mark.parametrize(
    ("times", "share", "held_out"),
    [
        (range(10), 0.3, 3),
        ([0, 1, 2, 3, 4, 5, 5, 5, 5, 6], 0.2, 1),
        ([0, 1, 2, 3, 4, 5, 5, 5, 5, 6], 0.4, 5),
        ([0] * 9 + [1], 0.9, 1),
        ([0] + [1] * 9, 0.01, 9),
    ],
)
def test_cutoff_comes_near_its_share_without_parting_one_time(times, share, held_out):
    data = harness.Data(ratings_of([0] * 10, range(10), range(10), list(times)))
    assert held_out_values(Cutoff(test=share), data) == [list(range(10 - held_out, 10))]


@pytest.mark.parametrize(("policy", "past", "future"), [("latest", 2, 5), ("sum", 3, 9)])
def test_a_split_by_time_settles_repeats_on_each_side(policy, past, future):
    history = ratings_of([0] * 4, [0] * 4, [1, 2, 4, 5], [1, 2, 3, 4])
    data = harness.Data(settle(history, policy), history=history, repeat_policy=policy)
    [(train, test)] = folds_of(Cutoff(test=0.5), data, RUNTIME)
    assert (train.values.tolist(), test.values.tolist()) == ([past], [future])


def test_given_uses_the_folds_of_the_data_set():
    rows = np.arange(4)
    folds = (harness.Fold(rows < 2, rows == 3), harness.Fold(rows > 0, rows == 0))
    assert held_out_values(Given(), replace(numbered(4), given=folds)) == [[3], [0]]


@pytest.mark.parametrize(
    ("split", "data", "cause"),
    [
        (Holdout(test=0.1), numbered(3), "no test rows"),
        (Holdout(test=0.9), numbered(3), "no training rows"),
        (KFold(), numbered(4), "too few for 5 folds"),
        (Latest(), numbered(7), "no user has two ratings"),
        (Latest(), harness.Data(ratings_of([0, 0], [0, 1], [1, 2])), "needs times"),
        (Cutoff(), harness.Data(ratings_of([0, 0], [0, 1], [1, 2])), "needs times"),
        (Cutoff(), harness.Data(ratings_of([0, 0], [0, 1], [1, 2], [5, 5])), "same time"),
        (Cutoff(date="2020-01-01"), numbered(9), "no test rows: the data runs from 1970-01-01T00:00:00Z"),
        (Cutoff(date="1970-01-01"), numbered(9), "no training rows"),
        (Given(), numbered(9), "no test rows of its own"),
        (
            Given(),
            replace(numbered(2), given=(harness.Fold(np.ones(2, bool), np.zeros(2, bool)),)),
            "no test",
        ),
    ],
)
def test_a_split_that_would_leave_a_side_empty_is_refused(split, data, cause):
    assert cause in split.refusal(data)
    with pytest.raises(harness.InputError, match=cause):
        next(folds_of(split, data, RUNTIME))


@pytest.mark.parametrize(("split", "size"), [(Latest, {"count": 1}), (Cutoff, {"date": "2005-01-01"})])
def test_two_sizes_are_refused(split, size):
    with pytest.raises(ValidationError, match="not both"):
        split(test=0.2, **size)


FIRST = np.array([True, False, False])


@pytest.mark.parametrize(
    ("folds", "cause"),
    [
        ([], "gave no folds"),
        ([(FIRST, ~FIRST)], "not a harness.Fold"),
        ([harness.Fold(np.array([0, 1, 1]), np.array([1, 0, 0]))], "two boolean arrays"),
        ([harness.Fold(FIRST[:2], ~FIRST[:2])], "each of the 3 rows"),
        ([harness.Fold(FIRST, ~FIRST), harness.Fold(FIRST, FIRST)], "fold 1 .* on both sides"),
        ([harness.Fold(FIRST & ~FIRST, FIRST)], "no training rows"),
    ],
)
def test_the_masks_of_a_plugin_are_checked(folds, cause):
    class Faulty(harness.Split):
        def folds(self, data, runtime):
            yield from folds

    with pytest.raises(harness.InputError, match=cause):
        list(folds_of(Faulty(), numbered(3), RUNTIME))


def test_cold_share_counts_rows_with_an_unseen_user_or_item():
    ratings = ratings_of([0, 1, 0, 2, 0, 2], [0, 1, 1, 0, 2, 2], range(6))
    train, test = ratings.take(slice(2)), ratings.take(slice(2, None))
    assert cold_share(train, test) == 0.75
    table = replace(ratings.catalog, has_ids=False)
    assert cold_share(replace(train, catalog=table), replace(test, catalog=table)) == 0
