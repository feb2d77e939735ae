import pytest

import harness
from harness.evaluation.scoring import predict
from harness_plugins.svd import Baseline, BiasedSVD, FunkSVD
from samples import trained
from workloads import SIZES, ratings

ALGORITHMS = {
    "baseline": Baseline(),
    "funk_svd-32": FunkSVD(factors=32, epochs=20),
    "biased_svd-32": BiasedSVD(factors=32, epochs=20),
    "biased_svd-100": BiasedSVD(factors=100, epochs=20),
}

pytestmark = pytest.mark.parametrize("size", SIZES)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_fit(benchmark, size, name):
    rows = ratings(size)
    assert benchmark(trained, ALGORITHMS[name], rows, threads=2).loss < rows.spread**2


def test_predict(benchmark, size):
    rows = ratings(size)
    model = trained(BiasedSVD(epochs=1), rows)
    assert len(benchmark(predict, model, rows.queries, harness.Runtime(threads=2))) == len(rows)
