from dataclasses import replace
from functools import cache

import pytest

from harness_plugins.bayesian_fm import BayesianFM
from samples import held_out, trained
from workloads import SIZES, ratings

ALGORITHMS = {
    "ordinal": BayesianFM(epochs=4),
    "gaussian": BayesianFM(epochs=4, likelihood="gaussian"),
    "row-features": BayesianFM(epochs=4, factors=15, features=["user", "item", "day"]),
}

pytestmark = pytest.mark.parametrize("size", SIZES)


@cache
def split(size):
    rows = ratings(size)
    return held_out(replace(rows, values=rows.values.round().clip(1, 5)))


@pytest.mark.parametrize("name", ALGORITHMS)
def test_sweeps(benchmark, size, name):
    train, test = split(size)
    model = benchmark(trained, ALGORITHMS[name], train, threads=2)
    assert model.predict(test.queries).std() > 0


def test_predict(benchmark, size):
    train, test = split(size)
    model = trained(BayesianFM(epochs=8, burn_in=0), train, threads=2)
    assert benchmark(model.predict, test.queries).std() > 0
