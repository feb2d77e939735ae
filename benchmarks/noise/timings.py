"""The same three fits as pytest-benchmark cases, on one thread."""

from pathlib import Path

import pytest

import harness
from harness.evaluation.folds import folds_of
from harness.suite.load import load_suite

SUITE = load_suite(Path(__file__).with_name("suite.yaml"))
RUNTIME = harness.Runtime()


@pytest.fixture(scope="module")
def train():
    data = SUITE.datasets[0].plugin.load(RUNTIME)
    return next(folds_of(SUITE.splits[0].plugin, data, RUNTIME))[0]


@pytest.mark.parametrize("algorithm", SUITE.algorithms, ids=lambda algorithm: algorithm.label)
def test_fit(benchmark, algorithm, train):
    benchmark(lambda: sum(1 for _ in algorithm.plugin.epochs(train, RUNTIME)))
