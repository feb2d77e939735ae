import numpy as np
import pytest

from harness import Tally
from harness.evaluation.statistics import estimate, pairwise_p_values
from harness.report.reporters import harness_reporters
from records import full_study


@pytest.mark.parametrize("n_algorithms", [pytest.param(2, id="small"), pytest.param(25, id="large")])
def test_every_reporter(benchmark, n_algorithms, tmp_path):
    run = full_study(n_algorithms, splits=["kfold"])
    benchmark(lambda: [reporter().write(run, tmp_path) for reporter in harness_reporters().values()])
    assert len(list(tmp_path.glob("plots/*.png"))) >= 12


@pytest.mark.parametrize("n_users", [pytest.param(6000, id="small"), pytest.param(480_189, id="large")])
def test_paired_tests_of_eight_algorithms(benchmark, n_users):
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 10, n_users)
    tallies = [Tally(rng.gamma(counts) * (1 + number / 10), counts) for number in range(8)]
    p_values = benchmark(lambda: pairwise_p_values([estimate([[tally]], 0.5) for tally in tallies]))
    assert p_values[0, 1:].max() < 0.05
