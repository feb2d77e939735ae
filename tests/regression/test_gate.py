"""The real command on scratch repositories. Thresholds are set so that no timing decides a test."""

import os

import pytest
import yaml

from commands import harness_command
from harness.regression.checkout import Repository
from repositories import commit, git

PLUGIN = """
import os
import numpy as np
import harness

OFFSET = 0

class Constant(harness.Model):
    def predict(self, queries):
        return np.full(len(queries), 3.0 + OFFSET)

class Three(harness.Algorithm):
    def epochs(self, train, runtime):
        print("chatter")
        yield Constant()

class Fragile(Three):
    def prepare(self, train, runtime):
        return train

@harness.hookimpl
def harness_algorithms():
    return {"three": Three, "fragile": Fragile}
"""

PROJECT = """
[build-system]
requires = ["setuptools"]

[project]
name = "three"
version = "1"
dependencies = ["recsys-harness"]
entry-points.harness.three = "three"
"""

# Like a kernel, offset.py is made by the build from a source that Python cannot import.
SETUP = """
import shutil, setuptools
shutil.copy("offset.txt", "src/offset.py")
setuptools.setup()
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, "utf-8")


def suite(**keys):
    """Every test rating is 3, so an offset is the RMSE."""
    data = {"use": "file", "with": {"path": "data/train.csv", "test": "data/test.csv"}}
    usual = {"datasets": [data], "splits": ["given"], "algorithms": ["three"], "metrics": ["rmse"]}
    return yaml.safe_dump(usual | {"thresholds": {"least_seconds": 100, "least_mb": 1000}} | keys)


@pytest.fixture
def repository(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)
    folder = tmp_path / "my $repo é"
    rows = {"train": "a,x,1\na,y,5\nb,x,2\n", "test": "b,y,3\nc,x,3\n"}
    write(folder, {f"data/{name}.csv": f"user,item,rating\n{text}" for name, text in rows.items()})
    write(folder, {".gitignore": "data/\noffset.py\n"})
    git(folder, "init")
    return folder


def gate(folder, *options, **settings):
    options = ["--base", "HEAD", "--budget", 0, "--threads", 1, *options]
    return harness_command("gate", "suite.yaml", *options, cwd=folder, **settings)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_uncommitted_faults_in_plugin_files_are_named_and_the_checkout_is_untouched(repository, tmp_path):
    before = suite(plugins="plugin.py", algorithms=["fragile", "three", "baseline"])
    write(repository, {"plugin.py": PLUGIN, "suite.yaml": before})
    commit(repository)
    faulty = PLUGIN.replace("OFFSET = 0", "OFFSET = 0.5").replace("return train", "os._exit(7)")
    after = suite(plugins="plugin.py", algorithms=["fragile", "three", "popular"])
    write(repository, {"plugin.py": faulty, "suite.yaml": after})
    untouched = contents(repository)
    (tmp_path / "temporary").mkdir()
    done = gate(repository, env=os.environ | {"TMPDIR": str(tmp_path / "temporary")})
    assert done.returncode == 1
    assert "regressed: three on file (given): rmse +0.5000, from 0.0000 to 0.5000" in done.stdout
    assert "failed: fragile on file (given): crashed: the worker process exited with status 7" in done.stdout
    assert "failed: baseline on file (given): missing" in done.stdout
    assert "the base does not have it: popular" in done.stdout
    assert contents(repository) == untouched
    assert not list((tmp_path / "temporary").iterdir())


def test_a_package_is_built_afresh_for_each_side_without_an_index(repository):
    source = PLUGIN.replace("OFFSET = 0", "from offset import OFFSET")
    write(repository, {"src/three.py": source, "pyproject.toml": PROJECT, "setup.py": SETUP})
    write(repository, {"suite.yaml": suite(), "offset.txt": "OFFSET = 1", "src/offset.py": "OFFSET = 1"})
    commit(repository)
    write(repository, {"offset.txt": "OFFSET = 0.25"})
    path = os.pathsep.join([str(repository / "src"), os.environ.get("PYTHONPATH", "")]).rstrip(os.pathsep)
    done = gate(repository, env=os.environ | {"PIP_NO_INDEX": "1", "PYTHONPATH": path})
    assert done.returncode == 0, done.stderr
    assert "improved: three on file (given): rmse -0.7500, from 1.0000 to 0.2500" in done.stdout


def test_a_base_that_cannot_run_the_suite_leaves_nothing_to_compare(repository):
    commit(repository)
    write(repository, {"plugin.py": PLUGIN, "suite.yaml": suite(plugins=["plugin.py"])})
    done = gate(repository)
    assert done.returncode == 3
    assert f"there is no plugin file {repository / 'plugin.py'}" in done.stderr


def test_bad_input_is_named(repository, tmp_path):
    write(repository, {"suite.yaml": suite(algorithms=["baselin"])})
    write(tmp_path, {"suite.yaml": suite()})
    commit(repository)
    for done, message in (
        (gate(repository), "suite.yaml:2: unknown algorithm 'baselin'"),
        (gate(repository, "--base", "--help"), "--base --help: no such commit"),
        (gate(repository, "--project", "data"), "--project data: not a folder"),
        (gate(tmp_path), "is in a git repository"),
    ):
        assert done.returncode == 2 and message in done.stderr


def test_copies_hold_submodules_and_new_files_but_not_ignored_or_deleted_ones(repository, tmp_path):
    write(repository, {"gone": "", "inner/code": "old", ".gitattributes": "gone export-ignore"})
    git(repository / "inner", "init")
    commit(repository / "inner")
    base = commit(repository)
    (repository / "gone").unlink()
    write(repository, {"fresh": "", "inner/code": "new"})
    Repository(repository).copy_commit(base, tmp_path / "old")
    Repository(repository).copy_working_tree(tmp_path / "new")
    for side, extra in (("old", "gone"), ("new", "fresh")):
        assert {path.name for path in (tmp_path / side).glob("[!.]*")} == {"inner", extra}
        assert (tmp_path / side / "inner" / "code").read_text() == side
