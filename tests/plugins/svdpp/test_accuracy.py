"""Accuracy on real ratings, and against published figures."""

from functools import cache

import numpy as np
import pytest

import harness
from harness.evaluation.splits import Cutoff, Holdout, KFold, Latest
from harness_datasets.netflix_like import NetflixLike
from harness_plugins.svd import Baseline, BiasedSVD
from harness_plugins.svdpp import SVDpp, TimeSVDpp
from samples import real_data, rmse, trained

FILES = {
    "ml-100k": "u.data",
    "ml-1m-notime": "ratings.dat",
    "ml-latest-small": "ratings.csv",
    "movietweetings": "ratings.dat",
}
SURPRISE = SVDpp(
    factors=20, epochs=20, learning_rate=0.007, regularization=0.02, init_std=0.1, standardize=False
)
GORSE = SVDpp(
    factors=50, epochs=100, learning_rate=0.005, regularization=0.05, init_std=0.001, standardize=False
)


@cache
def data(name):
    if name == "netflix_like":
        return NetflixLike(ratings=300_000).load(harness.Runtime())
    return harness.Data(harness.load(real_data(f"{name}/{FILES[name]}")))


@cache
def score(algorithm, name, split):
    rows = data(name).ratings
    folds = (
        (rows.take(fold.train), rows.take(fold.test)) for fold in split.folds(data(name), harness.Runtime())
    )
    return np.mean([rmse(trained(algorithm, train), train, test) for train, test in folds])


@pytest.mark.parametrize(
    ("algorithm", "name", "split", "most"),
    [
        (SVDpp(), "ml-100k", KFold(), 0.905),
        (SVDpp(), "ml-1m-notime", Holdout(), 0.845),
        (SURPRISE, "ml-100k", KFold(), 0.919 + 0.005),
        (SURPRISE, "ml-1m-notime", Holdout(), 0.862 + 0.005),
        (GORSE, "ml-100k", KFold(), 0.9038 + 0.005),
    ],
)
def test_svdpp_reaches(algorithm, name, split, most):
    assert score(algorithm, name, split) <= most


@pytest.mark.parametrize(
    ("name", "gain"), [("ml-100k", 0.003), ("ml-latest-small", 0.005), ("movietweetings", 0)]
)
def test_time_helps_on_random_folds_and_does_no_harm_in_the_future(name, gain):
    assert score(TimeSVDpp(), name, KFold()) <= score(SVDpp(), name, KFold()) - gain
    for split in (Latest(), Cutoff()):
        assert score(TimeSVDpp(), name, split) <= score(SVDpp(), name, split) + 0.005


@pytest.mark.parametrize("split", [Holdout(), Latest()], ids=["holdout", "latest"])
def test_generated_ratings_give_korens_order(split):
    scores = [
        score(algorithm(), "netflix_like", split) for algorithm in (TimeSVDpp, SVDpp, BiasedSVD, Baseline)
    ]
    assert scores == sorted(scores)
