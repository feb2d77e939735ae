"""The gate's schedule and verdicts, against a simulated machine whose speed comes and goes."""

import time
from collections import Counter

import numpy as np
import pytest

from harness.regression.clock import QuietClock, undisturbed
from harness.regression.gate import run_gate
from harness.results.records import Trial
from records import RMSE, results


class Machine:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.now, self.slowness = 0.0, 1.0

    def spend(self, seconds, noise):
        if self.rng.random() < 0.1:
            self.slowness = self.rng.choice([1.0, 1.3])
        seconds *= self.slowness * self.rng.lognormal(0, noise)
        self.now += seconds
        return seconds


class Simulated:
    """Stands in for a sampler. `factor` gives the cost of a request on an algorithm, against the usual."""

    label = "simulated"

    def __init__(self, machine, factor):
        self.machine, self.factor, self.requests = machine, factor, Counter()
        place = {"dataset": "films", "split": "holdout", "fold": 0, "use": "model", "threads": 4}
        place |= {"train_rows": 0, "test_rows": 0, "cold_share": 0}
        self.trials = [Trial(algorithm=name, **place) for name in ("steady", "noisy")]

    def plan(self):
        return results(*self.trials, metrics=(RMSE,))

    def run(self, request):
        trial = self.trials[request.trial]
        self.requests[trial.algorithm] += 1
        cost = 0.1 * self.factor(trial.algorithm, request) / request.threads
        seconds = self.machine.spend(cost, 0.01 if trial.algorithm == "steady" else 0.1)
        return trial.model_copy(
            update={"fit_seconds": seconds, "peak_memory_mb": 50, "metrics": {"rmse": 0.9}}
        )


@pytest.fixture
def gate(monkeypatch):
    def gated(factor=lambda algorithm, request: 1, seed=0, budget=90):
        machine = Machine(seed)
        base, new = Simulated(machine, lambda *_: 1), Simulated(machine, factor)
        with monkeypatch.context() as patch:
            patch.setattr(time, "monotonic", lambda: machine.now)
            comparison = run_gate(base, new, budget, note=lambda message: None)
        regressed = {(each.case.algorithm, each.measure) for each in comparison.having("regressed")}
        return comparison, regressed, new

    return gated


def test_unchanged_code_passes_and_doubtful_cases_get_the_samples(gate):
    runs = [gate(seed=seed) for seed in range(20)]
    assert not any(comparison.exit_status for comparison, *_ in runs)
    requests = sum((new.requests for *_, new in runs), Counter())
    assert requests["noisy"] > 1.5 * requests["steady"]


@pytest.mark.parametrize("slowed", ["steady", "noisy"])
def test_a_tenth_slower_is_caught_and_named(gate, slowed):
    for seed in range(10):
        _, regressed, _ = gate(lambda algorithm, _: 1.1 if algorithm == slowed else 1, seed)
        assert {algorithm for algorithm, _ in regressed} == {slowed}


def test_one_unlucky_process_is_no_regression(gate):
    assert gate(lambda _, request: 1.15 if request.sitting == 0 else 1)[1] == set()


def test_lost_threading_is_caught(gate):
    _, regressed, _ = gate(lambda algorithm, request: request.threads if algorithm == "steady" else 1)
    assert regressed == {("steady", "threaded time")}


def test_the_budget_ends_the_sampling_but_every_measure_gets_a_verdict(gate):
    comparison, _, new = gate(budget=0)
    assert new.requests == {"steady": 3, "noisy": 3}
    assert {"rmse", "time", "memory"} <= {finding.measure for finding in comparison.findings}
    assert comparison.exit_status == 0 and comparison.having("inconclusive")
    assert 8 < gate(lambda *_: 1.05, budget=8)[2].machine.now < 8.5


@pytest.mark.parametrize(
    ("wall", "running", "waiting", "expected"),
    [
        (3, 1, 2, 1),  # One thread that got a third of a core.
        (6, 1, 2, 4),  # The same, and then a sleep.
        (1, 4, 0, 1),  # Four threads on four cores.
        (2, 4, 4, 1),  # The same on two.
        (0, 0, 0, 0),
    ],
)
def test_waiting_for_a_core_is_left_out(wall, running, waiting, expected):
    assert undisturbed(wall, running, waiting) == expected


def test_the_clock_runs_during_a_sleep():
    clock = QuietClock()
    started = clock()
    time.sleep(0.05)
    assert clock() - started > 0.025
