"""Runs the real program, as a user would."""

import csv
import subprocess
import sys
import time
from pathlib import Path

import psutil
import yaml

PROGRAM = [sys.executable, "-P", "-m", "harness"]
TEST_PLUGINS = str(Path(__file__).with_name("unruly_plugins.py"))


def harness_command(*arguments, cwd=None, **options):
    done = subprocess.run(
        [*PROGRAM, *map(str, arguments)],
        cwd=cwd,
        capture_output=True,
        encoding="utf-8",
        timeout=300,
        **options,
    )
    assert "Traceback (most recent call last)" not in done.stderr, done.stderr
    return done


def small_suite(**keys):
    return {
        "plugins": [TEST_PLUGINS],
        "datasets": [{"use": "netflix_like", "with": {"ratings": 5000}}],
        "splits": [{"use": "kfold", "with": {"folds": 2}}],
        "algorithms": ["baseline", "biased_svd"],
        "reporters": ["csv"],
    } | keys


def write_suite(folder, **keys):
    path = folder / "suite.yaml"
    path.write_text(yaml.safe_dump(small_suite(**keys)), "utf-8")
    return path


def csv_rows(folder):
    with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def scores(results):
    return [(trial.algorithm, trial.fold, trial.metrics) for trial in results.trials]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
