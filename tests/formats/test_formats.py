"""Files that any release has written must keep opening. write_samples.py made the ones beside this file."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import harness
from commands import harness_command
from harness.api import model_file
from harness.results import files, records
from records import USERS, folds, results, trial

HERE = Path(__file__).parent


def test_the_current_versions_have_samples():
    assert list((HERE / f"model-{model_file.FORMAT_VERSION}").glob("*.harness"))
    assert (HERE / f"results-{records.FORMAT_VERSION}" / "results.json").exists()


@pytest.mark.parametrize("path", sorted(HERE.glob("model-*/*.harness")), ids=lambda path: path.stem)
def test_a_saved_model_answers_as_it_did(path):
    expected = json.loads(path.with_name("answers.json").read_text())[path.stem]
    model = harness.load_model(path)
    assert model.predict(**expected["pairs"]) == pytest.approx(expected["predictions"], rel=1e-5)
    assert model.recommend("1", 2, exclude_seen=False)["item"].tolist() == expected["top"]


@pytest.mark.parametrize("folder", sorted(HERE.glob("results-*")), ids=lambda path: path.name)
def test_saved_results_open_whole(folder, tmp_path):
    run = files.load_results(folder)
    assert [each.algorithm for each in run.trials] == ["baseline", "als"]
    assert len(run.trials[1].tuning.candidates) == 2
    for each in run.trials:
        assert each.tallies["rmse"].mean ** 0.5 == pytest.approx(each.metrics["rmse"])
        assert each.curve
    assert harness_command("report", shutil.copytree(folder, tmp_path / "run")).returncode == 0


def test_tallies_come_back_and_copies_are_stored_once(tmp_path):
    other_rows = {"rmse": harness.Tally(np.ones(USERS), np.arange(USERS))}
    run = results(*folds("a"), *folds("a", repeat=1), trial("odd", tallies=other_rows), *folds("b", 1.0))
    files.save_results(run, tmp_path)
    for before, after in zip(run.trials, files.load_results(tmp_path).trials, strict=True):
        assert before.tallies.keys() == after.tallies.keys()
        for metric, tally in before.tallies.items():
            assert after.tallies[metric].sums == pytest.approx(tally.sums, rel=1e-7)
            assert after.tallies[metric].counts.tolist() == tally.counts.tolist()
    with np.load(tmp_path / "per_user.npz") as arrays:
        assert (arrays["3/sums/rmse"], arrays["8/counts/mae"]) == ("0/sums/rmse", "1/counts/mae")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:500], "not valid JSON"),
        (lambda text: "[]", "not a results file"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "format version 99"),
        (lambda text: text.replace('"fold": 0', '"fold": "first"'), r"trials\.0\.fold"),
    ],
)
def test_results_that_cannot_be_read_are_explained(tmp_path, change, message):
    (tmp_path / "results.json").write_text(
        change((HERE / "results-1/results.json").read_text("utf-8")), "utf-8"
    )
    with pytest.raises(harness.InputError, match=message):
        files.load_results(tmp_path)
