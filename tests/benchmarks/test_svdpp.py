from functools import cache

import pytest

import harness
from harness_datasets.netflix_like import NetflixLike
from harness_plugins.svdpp import SVDpp, TimeSVDpp
from samples import held_out, trained

SIZES = {"small": 100_000, "large": 1_000_000}
ALGORITHMS = {"svdpp": SVDpp(factors=20, epochs=20), "timesvdpp": TimeSVDpp(factors=20, epochs=20)}

pytestmark = pytest.mark.parametrize("size", SIZES)


def generate(size):
    return NetflixLike(ratings=SIZES[size]).load(harness.Runtime(threads=2)).ratings


@cache
def split(size):
    return held_out(generate(size))


def test_generate(benchmark, size):
    assert len(benchmark(generate, size)) == SIZES[size]


@pytest.mark.parametrize("name", ALGORITHMS)
def test_fit(benchmark, size, name):
    assert benchmark(trained, ALGORITHMS[name], split(size)[0], threads=2).loss < 1


def test_timesvdpp_predict(benchmark, size):
    train, test = split(size)
    model = trained(TimeSVDpp(factors=20, epochs=1), train, threads=2)
    assert benchmark(model.predict, test.queries).std() > 0
