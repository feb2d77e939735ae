"""Real data: the published records, and the other models."""

import numpy as np
import pytest

import harness
from harness_datasets.movielens import MovieLens
from harness_plugins.bayesian_fm import BayesianFM
from harness_plugins.svd import Baseline, BiasedSVD
from harness_plugins.svdpp import SVDpp
from samples import held_out, real_data, rmse, trained


def test_the_defaults_beat_the_best_published_rmse_on_u1():
    real_data("ml-100k")
    data = MovieLens(size="100k").load(harness.Runtime())
    train, test = data.ratings.take(data.given[0].train), data.ratings.take(data.given[0].test)
    assert rmse(trained(BayesianFM(), train, threads=2), train, test) <= 0.875


@pytest.mark.parametrize("file", ["ml-latest-small/ratings.csv", "movietweetings/ratings.dat"])
def test_the_defaults_beat_the_factorizations_trained_by_sgd(file):
    train, test = held_out(harness.load(real_data(file)))
    ours, *others = (
        rmse(trained(algorithm, train, threads=2), train, test)
        for algorithm in (BayesianFM(), BiasedSVD(), SVDpp())
    )
    assert ours < min(others) - 0.01


def test_context_lowers_the_error_on_depaulmovie():
    train, test = held_out(harness.load(real_data("depaulmovie/ratings.txt")))
    without = BayesianFM(features=["user", "item", "rated_items", "raters"])
    assert rmse(trained(BayesianFM(), train), train, test) < rmse(trained(without, train), train, test) - 0.02


def test_users_who_arrive_after_training_are_predicted_better_than_by_the_baseline():
    rows = harness.load(real_data("ml-100k/u.data"))
    later = rows.times > np.median(rows.times)
    train = rows.take(~later)
    new = rows.take(later & (train.user_counts[rows.users] == 0))
    assert rmse(trained(BayesianFM(), train), train, new) < rmse(trained(Baseline(), train), train, new)
