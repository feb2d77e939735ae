"""Plugins of each kind that are wrong in a way that could pass for a result."""

import sys

import pytest

import harness
from commands import harness_command, has_ended, small_suite, wait_until
from harness.results.files import load_results

HEAD = """
import os, sys, time
from pathlib import Path
import numpy as np
import harness
from unruly_plugins import Constant
"""


def plugin(folder, kind, base, body, name="plugin.py"):
    folder.mkdir(exist_ok=True)
    hook = f"@harness.hookimpl\ndef harness_{kind}():\n    return {{'mine': Mine}}\n"
    (folder / name).write_text(f"{HEAD}class Mine(harness.{base}):\n{body}\n{hook}")
    return {"plugins": [str(folder / name)], kind: ["mine"]}


def dataset(folder, values):
    body = f"""
    def load(self, runtime):
        from samples import ratings_of
        return harness.Data(ratings_of(*np.divmod(np.arange(300) % 60, 6), {values}))"""
    return plugin(folder, "datasets", "Dataset", body)


def test_a_data_sets_repeated_pairs_never_reach_both_sides(tmp_path):
    results = harness.run(small_suite(**dataset(tmp_path, "np.arange(300) % 5")))
    assert (results.datasets[0].duplicates, results.trials[0].train_rows, results.trials[0].test_rows) == (
        240,
        30,
        30,
    )


@pytest.mark.parametrize(
    ("values", "message"),
    [("np.full(300, np.nan)", "NaN"), ("np.full(300, 4)", "every value is 4"), ("sys.exit(0)", "SystemExit")],
)
def test_a_data_set_that_can_give_no_score_is_refused(tmp_path, values, message):
    with pytest.raises(harness.InputError, match=message):
        harness.run(small_suite(**dataset(tmp_path, values)))


def test_a_split_that_ignores_the_seed_gives_no_scores(tmp_path):
    body = """
    def folds(self, data, runtime):
        test = np.random.default_rng().random(len(data.ratings)) < 0.3
        yield harness.Fold(~test, test)"""
    results = harness.run(small_suite(**plugin(tmp_path, "splits", "Split", body)))
    assert ["other rows each time" in trial.error for trial in results.trials] == [True, True]


def test_each_suite_has_its_own_neighbours_and_the_cache_follows_them(tmp_path):
    body = """
    weights: Path
    def epochs(self, train, runtime):
        import beside_me
        yield Constant(beside_me.VALUE + float(self.weights.read_text()))"""

    def error_with(folder, value, weight):
        keys = plugin(tmp_path / folder, "algorithms", "Algorithm", body, "my-plugin.v2.py")
        (tmp_path / folder / "beside_me.py").write_text(f"VALUE = {value}\n")
        (tmp_path / "weights").write_text(weight)
        keys["algorithms"] = [{"use": "mine", "with": {"weights": tmp_path / "weights"}}]
        return harness.run(small_suite(**keys, splits=["holdout"])).trials[0].metrics["rmse"]

    # Each step brings the constant nearer to the mean, 3.6.
    errors = [
        error_with(*step) for step in (("a", 1, "0"), ("a", 1.5, "0"), ("a", 1.5, "1"), ("b", 2.25, "1"))
    ]
    assert errors == sorted(set(errors), reverse=True)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_crash_takes_the_plugins_own_processes_with_it(tmp_path):
    body = f"""
    def epochs(self, train, runtime):
        if child := os.fork():
            Path({str(tmp_path / "child")!r}).write_text(str(child))
            os._exit(3)
        time.sleep(600)"""
    [trial] = harness.run(
        small_suite(**plugin(tmp_path, "algorithms", "Algorithm", body), splits=["holdout"])
    ).trials
    assert trial.status == "crashed"
    wait_until(lambda: has_ended(int((tmp_path / "child").read_text())))


@pytest.mark.parametrize(
    ("declaration", "message"),
    [
        ("output = 'ratings'", "mean 'rating'"),
        ("needs = ('time',)", "mean 'times'"),
        ("requires = ('x')", "a tuple"),
    ],
)
def test_a_misspelt_declaration(tmp_path, declaration, message):
    body = f"    {declaration}\n    def epochs(self, train, runtime): ..."
    with pytest.raises(harness.InputError, match=message):
        harness.run(small_suite(**plugin(tmp_path, "algorithms", "Algorithm", body)))


@pytest.mark.parametrize(
    "then", ["sys.exit(0)", "(folder / 'results.json').write_text('mine')", "raise KeyboardInterrupt"]
)
def test_a_reporter_cannot_harm_the_results_or_publish_half_a_file(tmp_path, then):
    body = f"    def write(self, results, folder):\n        (folder / 'half.txt').touch()\n        {then}"
    with pytest.raises(harness.ModelError):
        harness.run(small_suite(**plugin(tmp_path, "reporters", "Reporter", body)), out=tmp_path)
    assert len(load_results(tmp_path).trials) == 4
    assert not (tmp_path / "half.txt").exists()


def test_a_check_that_exits_has_failed(tmp_path):
    keys = plugin(tmp_path, "algorithms", "Algorithm", "    def epochs(self, train, runtime): sys.exit(0)")
    (tmp_path / "plugin.py").write_text((tmp_path / "plugin.py").read_text().replace("from unruly", "# "))
    assert harness_command("check", "mine", "--plugin", *keys["plugins"]).returncode == 1
