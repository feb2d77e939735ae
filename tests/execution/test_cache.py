import os
import sys

import pytest

import harness
from commands import harness_command, scores, small_suite
from harness.data.cache import cache_folder, trim_cache

PLUGIN = """
import numpy as np, harness
from neighbour_of_plugin import OFFSET

class Constant(harness.Model):
    def predict(self, queries):
        return np.full(len(queries), 2.0 + OFFSET)

class Fixed(harness.Algorithm):
    def epochs(self, train, runtime):
        yield Constant()

@harness.hookimpl
def harness_algorithms():
    return {"fixed": Fixed}
"""


def cached(results):
    return [trial.cached for trial in results.trials]


def test_a_rerun_does_only_what_is_missing():
    first = harness.run(small_suite(algorithms=["baseline"]))
    again = harness.run(small_suite(algorithms=[{"use": "baseline", "name": "renamed"}, "biased_svd"]))
    assert cached(again) == [True, False, True, False]
    old, new = first.trials[0], again.trials[0]
    assert (new.algorithm, new.metrics, new.fit_seconds) == ("renamed", old.metrics, old.fit_seconds)
    assert (new.tallies["rmse"].sums == old.tallies["rmse"].sums).all()
    assert not any(cached(harness.run(small_suite(algorithms=["baseline"]), fresh=True)))


def test_whatever_could_change_a_result_is_in_the_key():
    suite = small_suite(algorithms=["baseline"], splits=["holdout"], threads=1)
    harness.run(suite)
    for change in (
        {"seed": 1},
        {"threads": 2},
        {"metrics": ["mae"]},
        {"splits": [{"use": "holdout", "with": {"test": 0.3}}]},
        {"algorithms": [{"use": "baseline", "with": {"epochs": 2}}]},
        {"limits": {"seconds": 1e-9}},
    ):
        assert cached(harness.run(suite | change)) == [False], change
    assert cached(harness.run(suite | {"limits": {"seconds": 60}})) == [True]


def test_edited_code_or_data_is_measured_afresh(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "plugin.py").write_text(PLUGIN)
    (tmp_path / "neighbour_of_plugin.py").write_text("OFFSET = 0\n")
    (tmp_path / "r.csv").write_text(
        "user,item,rating\n" + "".join(f"{n % 7},{n},{n % 5}\n" for n in range(50))
    )
    datasets = [{"use": "file", "with": {"path": tmp_path / "r.csv"}}]
    suite = small_suite(plugins=[tmp_path / "plugin.py"], datasets=datasets, algorithms=["fixed"])
    seen = [scores(harness.run(suite))]
    assert all(cached(harness.run(suite)))
    for name, old, new in (
        ("plugin.py", "2.0", "3.0"),
        ("neighbour_of_plugin.py", "0", "1"),
        ("r.csv", ",0\n", ",1\n"),
    ):
        file = tmp_path / name
        before = file.stat()
        file.write_text(file.read_text().replace(old, new))
        os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
        results = harness.run(suite)
        assert not any(cached(results)), name
        assert scores(results) not in seen
        seen.append(scores(results))


def test_a_damaged_entry_is_measured_afresh():
    first = harness.run(small_suite())
    entry = min((cache_folder() / "trials").iterdir())
    entry.write_bytes(entry.read_bytes()[:200])
    again = harness.run(small_suite())
    assert sorted(cached(again)) == [False, True, True, True]
    assert scores(again) == scores(first)


def test_the_cache_is_bounded_and_can_be_cleared():
    folder = cache_folder() / "trials"
    folder.mkdir(parents=True)
    bystander = cache_folder().parent / "notes" / "mine.txt"
    bystander.parent.mkdir()
    bystander.touch()
    for age in range(5):
        (folder / str(age)).write_bytes(bytes(1000))
        os.utime(folder / str(age), (1000 - age, 1000 - age))
    assert trim_cache(2500) == 3000
    assert sorted(path.name for path in folder.iterdir()) == ["0", "1"]
    assert harness_command("clear-cache").returncode == 0
    assert not list(folder.iterdir())
    assert bystander.exists()


def test_a_limit_that_is_no_number_is_explained(monkeypatch):
    monkeypatch.setenv("HARNESS_CACHE_GB", "lots")
    with pytest.raises(harness.InputError, match="HARNESS_CACHE_GB"):
        harness.run(small_suite())
