from functools import cache

import pytest

from harness_plugins.als.explicit import ALS
from harness_plugins.als.implicit import ImplicitALS
from harness_plugins.knn.algorithm import KNN
from harness_plugins.popular import Popular
from samples import trained
from workloads import SIZES, split

ALGORITHMS = {
    "als": ALS(),
    "als-exact": ALS(solver="exact", factors=32),
    "ials": ImplicitALS(),
    "knn-item": KNN(),
    "knn-user": KNN(by="user"),
    "popular": Popular(),
}

pytestmark = pytest.mark.parametrize("size", SIZES)


@cache
def fitted_knn(size):
    return trained(KNN(), split(size)[0], threads=2)


@pytest.mark.parametrize("name", ALGORITHMS)
def test_fit(benchmark, size, name):
    train, test = split(size)
    model = benchmark(trained, ALGORITHMS[name], train, threads=2)
    assert model.predict(test.queries).std() > 0


def test_knn_predict(benchmark, size):
    assert benchmark(fitted_knn(size).predict, split(size)[1].queries).std() > 0


def test_knn_score_items(benchmark, size):
    assert benchmark(fitted_knn(size).score_items, split(size)[1].queries.take(slice(128))).std() > 0
