import numpy as np
import pytest

import harness
from harness_plugins.als.explicit import ALS
from harness_plugins.peers.cmfrec import CmfrecALS
from samples import held_out, planted, ratings_of, rmse, trained

pytest.importorskip("cmfrec")

TRAIN, TEST = held_out(planted())


@pytest.mark.parametrize(
    "settings",
    [
        {"regularization": 0.05},
        {"regularization": 3, "penalty": "plain"},
        {"regularization": 0.05, "biases": False},
        {"regularization": 0.05, "solver": "exact"},
    ],
)
def test_equal_settings_give_the_predictions_of_als(settings):
    ours, theirs = (trained(kind(factors=3, epochs=60, **settings), TRAIN) for kind in (ALS, CmfrecALS))
    # cmfrec's conjugate gradient stops at a tolerance, a little short of the minimum.
    assert np.abs(theirs.predict(TEST.queries) - ours.predict(TEST.queries)).mean() < 0.005


def test_a_seed_fixes_the_result_on_any_number_of_threads():
    one, two = (trained(CmfrecALS(), TRAIN, threads=threads) for threads in (1, 2))
    np.testing.assert_array_equal(one.predict(TEST.queries), two.predict(TEST.queries))
    assert rmse(one, TRAIN, TEST) < 0.8 * TRAIN.spread


def test_unseen_users_and_items_get_the_mean():
    rows = ratings_of(TRAIN.users, TRAIN.items, TRAIN.values, n_users=151, n_items=101)
    cold = trained(CmfrecALS(), rows).predict(harness.Queries(users=[150], items=[100]))
    assert cold == pytest.approx([rows.mean])
