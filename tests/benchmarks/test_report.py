import numpy as np
import pytest

from harness import Tally
from harness.evaluation.statistics import estimate, pairwise_p_values
from harness.report.reporters import harness_reporters
from harness.results.files import load_results, save_results
from records import full_study


@pytest.mark.parametrize("n_algorithms", [pytest.param(2, id="small"), pytest.param(100, id="large")])
def test_every_reporter(benchmark, n_algorithms, tmp_path):
    run = full_study(n_algorithms, splits=["kfold"])

    def report():
        unseen = run.model_copy()  # Its leaderboards have not been worked out yet.
        for reporter in harness_reporters().values():
            reporter().write(unseen, tmp_path)

    benchmark(report)
    assert len(list(tmp_path.glob("plots/*.png"))) >= 12


SIZES = [pytest.param(6000, id="small"), pytest.param(480_189, id="large")]


@pytest.mark.parametrize("n_users", SIZES)
def test_saving_and_loading_twenty_trials(benchmark, n_users, tmp_path):
    rng, run = np.random.default_rng(0), full_study(4, splits=["kfold"])
    counts = rng.integers(1, 10, n_users)
    for trial in run.trials:
        trial.tallies["rmse"] = Tally(rng.random(n_users), counts.copy())

    def round_trip():
        save_results(run, tmp_path)
        return load_results(tmp_path)

    assert np.array_equal(benchmark(round_trip).trials[-1].tallies["rmse"].counts, counts)


@pytest.mark.parametrize("n_users", SIZES)
def test_paired_tests_of_eight_algorithms(benchmark, n_users):
    rng = np.random.default_rng(0)
    counts = rng.integers(1, 10, n_users)
    tallies = [Tally(rng.gamma(counts) * (1 + number / 10), counts) for number in range(8)]
    p_values = benchmark(lambda: pairwise_p_values([estimate([[tally]], 0.5) for tally in tallies]))
    assert p_values[0, 1:].max() < 0.05
