import re

import numpy as np
import pytest
from typer.testing import CliRunner

from harness import InputError
from harness.cli.main import app
from harness.regression.steps import level_changes
from harness.results.files import save_results
from records import DESKTOP, LAPTOP, RMSE, dataset, results, trial
from repositories import commit, git

NOISE = np.exp(np.random.default_rng(0).normal(0, 0.04, 30))


def save(folder, number, *trials, **fields):
    fields = {"started": f"2026-03-01T09:{number:02}:00Z", "git_commit": f"{number:08}"} | fields
    save_results(results(*trials, metrics=(RMSE,), **fields), folder / f"run-{number}")


def history(folder):
    done = CliRunner().invoke(app, ["history", str(folder)], catch_exceptions=False)
    assert done.exit_code == 0
    steps = re.findall("^(?:regressed|improved) at .*", done.output, re.M)
    return steps, (folder / "history.html").read_text("utf-8")


def test_steps_are_marked_at_their_commits_and_noise_and_spikes_are_not(tmp_path):
    for number, noise in enumerate(NOISE):
        fit = noise * (1.4 if number >= 10 else 1) * (3 if number == 22 else 1)
        memory, rmse = 200 if number < 25 else 100, 0.9 if number < 17 else 0.903
        save(tmp_path, number, trial("als", fit=fit, metrics={"rmse": rmse}, peak_memory_mb=memory))
    steps, page = history(tmp_path)
    assert [step.split(", from")[0] for step in steps[1:]] == [
        "regressed at 00000017: als on films (kfold): rmse +0.0030",
        "improved at 00000025: als on films (kfold): memory -50.0%",
    ]
    assert re.match(r"regressed at 00000010: .* time \+[34]\d", steps[0])
    assert page.count("stroke-dasharray") == 3 and page.count("<circle") == 3 * len(NOISE)


def test_noise_alone_seldom_has_a_step():
    rng = np.random.default_rng(0)
    assert sum(bool(level_changes(rng.lognormal(0, 0.1, 40))[1:]) for _ in range(100)) <= 2
    assert level_changes(NOISE * np.repeat([1, 1.5, 1], 10)) == [10, 20]


def test_times_from_the_cache_are_no_new_evidence(tmp_path):
    # Two measurements that chance could well set this far apart, each reused by five later runs.
    for number in range(12):
        save(tmp_path, number, trial("als", fit=1.0 if number < 6 else 1.3, cached=number % 6 > 0))
    assert history(tmp_path)[0] == []


def test_a_change_of_machine_or_data_is_no_step(tmp_path):
    for number in range(12):
        machine, fit = (DESKTOP, 1.0) if number < 4 else (LAPTOP, 4.0)
        data, rmse = (dataset(), 0.9) if number < 8 else (dataset(fingerprint="other"), 1.1)
        save(
            tmp_path, number, trial("als", fit=fit, metrics={"rmse": rmse}), machine=machine, datasets=[data]
        )
    assert history(tmp_path)[0] == []


def test_an_old_commit_measured_late_takes_its_place(tmp_path):
    git(tmp_path, "init")
    first, second = commit(tmp_path), commit(tmp_path)
    save(tmp_path, 0, trial("als", metrics={"rmse": 0.8}), git_commit=second)
    save(tmp_path, 1, trial("als", metrics={"rmse": 0.9}), git_commit=first)
    [step] = history(tmp_path)[0]
    assert step.startswith(f"improved at {second[:8]}")


def test_labels_stay_text_and_failures_and_stray_files_are_shown(tmp_path):
    label = "<script>alert(1)</script>"
    save(tmp_path, 0, trial(label), trial("broken", status="failed"))
    save(tmp_path, 1, trial(label, status="failed", cause="<img src=x>"))
    (tmp_path / "notes.json").write_text("{")
    (tmp_path / "run-0/.harness").mkdir()
    (tmp_path / "run-0/.harness/manifest.json").write_text("{}")
    _, page = history(tmp_path)
    assert "manifest" not in page
    assert label not in page and "<img" not in page
    assert "&lt;img src=x&gt;" in page and "notes.json: not valid JSON" in page
    assert "Every run of this case failed" in page


def test_a_folder_without_results_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="no saved results"):
        history(tmp_path)
    with pytest.raises(InputError, match="not a folder"):
        history(tmp_path / "absent")
