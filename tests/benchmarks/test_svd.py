from functools import cache

import pytest

import harness
from harness.evaluation.scoring import predict
from harness_plugins.svd import Baseline, BiasedSVD, FunkSVD
from samples import planted, trained

SIZES = {"small": (100_000, 943, 1682), "large": (1_000_000, 6040, 3706)}
ALGORITHMS = {
    "baseline": Baseline(),
    "funk_svd-32": FunkSVD(factors=32, epochs=20),
    "biased_svd-32": BiasedSVD(factors=32, epochs=20),
    "biased_svd-100": BiasedSVD(factors=100, epochs=20),
}

pytestmark = pytest.mark.parametrize("size", SIZES)


@cache
def ratings(size):
    return planted(*SIZES[size])


@pytest.mark.parametrize("name", ALGORITHMS)
def test_fit(benchmark, size, name):
    rows = ratings(size)
    assert benchmark(trained, ALGORITHMS[name], rows, threads=2).loss < rows.spread**2


def test_predict(benchmark, size):
    rows = ratings(size)
    model = trained(BiasedSVD(epochs=1), rows)
    assert len(benchmark(predict, model, rows.queries, harness.Runtime(threads=2))) == len(rows)
