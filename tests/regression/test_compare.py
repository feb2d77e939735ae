import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from harness import InputError
from harness.cli.main import app
from harness.results.files import save_results
from records import LAPTOP, NDCG, RMSE, dataset, results, trial

STEADY = np.array([1.0, 1.004, 0.997, 1.002, 0.999])
NOISY = np.array([1.0, 1.45, 0.7, 1.2, 0.85])


def repeats(algorithm="als", fit=STEADY, rmse=0.9, **fields):
    fields = {"metrics": {"rmse": rmse}} | fields
    return [trial(algorithm, fit=seconds, repeat=number, **fields) for number, seconds in enumerate(fit)]


def run(*cases, **fields):
    return results(*(each for case in cases for each in case), **{"metrics": (RMSE, NDCG)} | fields)


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.delenv("GITHUB_STEP_SUMMARY", raising=False)

    def compared(base, new, *options):
        for name, saved in (("base", base), ("new", new)):
            if isinstance(saved, dict):
                (tmp_path / name).write_text(json.dumps(saved), "utf-8")
            else:
                save_results(saved, tmp_path / name)
        arguments = ["compare", tmp_path / "base", tmp_path / "new", *options]
        done = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        return done.exit_code, done.output

    return compared


def test_the_same_results_are_unchanged(compare):
    status, text = compare(run(repeats()), run(repeats(fit=STEADY[::-1])))
    assert (status, text.splitlines()[-1]) == (0, "Passed: 1 case unchanged.")


def test_no_interval_saves_more_than_the_whole_time(compare):
    text = compare(run(repeats(fit=[0.003])), run(repeats(fit=[0.003])))[1]
    assert "-100.0% to " in text and "Inconclusive, which passes: the time of als." in text


def test_damaged_tallies_do_not_matter(compare, tmp_path):
    compare(run(repeats()), run(repeats()))
    (tmp_path / "base/per_user.npz").write_text("damaged")
    assert CliRunner().invoke(app, ["compare", str(tmp_path / "base"), str(tmp_path / "new")]).exit_code == 0


def test_faster_and_more_accurate_passes_and_says_improved(compare):
    status, text = compare(run(repeats()), run(repeats(fit=STEADY / 2, rmse=0.88)))
    assert status == 0
    assert "improved: als on films (kfold): rmse -0.0200, from 0.9000 to 0.8800; time -49.8%" in text


def test_slower_and_less_accurate_fails_and_says_by_how_much(compare):
    status, text = compare(run(repeats()), run(repeats(fit=STEADY * 1.2, rmse=0.902)))
    assert status == 1
    assert "regressed: als on films (kfold): rmse +0.0020, from 0.9000 to 0.9020" in text
    assert "fit +20.0%, from 1.00 s to 1.20 s" in text


@pytest.mark.parametrize(
    ("base", "new", "status"), [(0.3, 0.29, 1), (0.3, 0.31, 0), (0.3, 0.2995, 0), (0.002, 0.0015, 1)]
)
def test_a_ranking_metric_regresses_by_falling_however_small_it_is(compare, base, new, status):
    before, after = (run(repeats(metrics={"ndcg@10": score})) for score in (base, new))
    assert compare(before, after)[0] == status


@pytest.mark.parametrize(("base", "new", "status"), [(120, 150, 1), (120, 126, 0), (0, 0.6, 0), (0, 40, 1)])
def test_memory_is_judged_from_a_single_trial(compare, base, new, status):
    before, after = (run(repeats(fit=[1.0], peak_memory_mb=size)) for size in (base, new))
    assert compare(before, after)[0] == status


def test_a_steady_case_and_a_noisy_one_are_each_judged_by_their_own_noise(compare):
    base = run(repeats("steady"), repeats("noisy", NOISY))
    status, text = compare(base, run(repeats("steady", STEADY * 1.15), repeats("noisy", NOISY * 1.15)))
    assert status == 1
    assert "regressed: steady" in text and "regressed: noisy" not in text
    assert "Inconclusive, which passes: the time of noisy." in text


@pytest.mark.parametrize(("factor", "status", "verdict"), [(1.3, 0, "inconclusive"), (3, 1, "regressed")])
def test_one_timing_shows_only_a_gross_change(compare, factor, status, verdict):
    found, text = compare(run(repeats(fit=[1.0])), run(repeats(fit=[factor])))
    assert found == status and text.endswith(f"1 case {verdict}.\n")


def test_one_disturbed_repeat_neither_makes_nor_hides_a_change(compare):
    disturbed = STEADY * [3, 1, 1, 1, 1]
    assert compare(run(repeats()), run(repeats(fit=disturbed)))[0] == 0
    assert compare(run(repeats(fit=disturbed)), run(repeats(fit=STEADY * 1.15)))[0] == 1


def test_work_moved_out_of_fit_is_still_counted(compare):
    status, text = compare(run(repeats()), run(repeats(fit=STEADY / 2, prepare_seconds=0.8)))
    assert status == 1 and "time +29.9%" in text and "prepare +800 ms" in text


def test_a_short_phase_is_judged_apart_but_not_below_the_floor(compare):
    assert "predict 5.0×" in compare(run(repeats()), run(repeats(predict_seconds=0.02)))[1]
    assert compare(run(repeats(prepare_seconds=1e-6)), run(repeats(prepare_seconds=1e-4)))[0] == 0


@pytest.mark.parametrize(
    ("new", "cause"),
    [
        ([], "missing: the base has it"),
        ([trial("knn", status="crashed", cause="SIGSEGV\nframes")], "crashed: SIGSEGV"),
        ([trial("knn", fold=0)], "missing: the base has fold 1"),
        ([trial("knn", None, fold=fold) for fold in (0, 1)], "missing: the base has rmse"),
    ],
)
def test_a_trial_that_the_new_run_lacks_or_failed_fails(compare, new, cause):
    status, text = compare(run(repeats(), [trial("knn"), trial("knn", fold=1)]), run(repeats(), new))
    assert status == 1 and f"failed: knn on films (kfold): {cause}" in text


def test_a_new_or_mended_case_passes_and_is_named(compare):
    base = run(repeats(), [trial("knn", status="timeout")])
    status, text = compare(base, run(repeats(), repeats("knn"), repeats("fm")))
    assert status == 0
    assert "the base has no result (timeout): knn" in text and "the base does not have it: fm" in text


@pytest.mark.parametrize(
    ("run_fields", "trial_fields", "said"),
    [({"machine": LAPTOP}, {}, "CPU: Fast CPU, now Slow CPU"), ({}, {"threads": 1}, "threads: 2, now 1")],
)
def test_timings_from_unlike_machines_are_not_compared(compare, run_fields, trial_fields, said):
    status, text = compare(run(repeats()), run(repeats(fit=STEADY * 5, **trial_fields), **run_fields))
    assert status == 0 and "Time and memory not compared" in text and said in text
    assert compare(run(repeats()), run(repeats(rmse=0.91, **trial_fields), **run_fields))[0] == 1


@pytest.mark.parametrize(
    "other",
    [
        {"datasets": [dataset(fingerprint="f" * 32)]},
        {"suite": {"seed": 1}},
        {"suite": {"seed": 0, "splits": [{"use": "kfold", "name": "kfold", "with": {"folds": 3}}]}},
    ],
)
def test_results_on_different_data_are_not_compared(compare, other):
    status, text = compare(run(repeats()), run(repeats(rmse=2.0), **other))
    assert status == 3 and "the data is different" in text and "Nothing could be compared." in text


def test_unrelated_runs_are_not_compared(compare):
    assert compare(run(repeats()), run(repeats(dataset="shop"), datasets=[dataset("shop")]))[0] == 3


@pytest.mark.parametrize("admitted", [True, False])
def test_a_metric_that_no_seed_fixes_is_judged_by_its_spread(compare, admitted):
    def scattered(*scores):
        return run(
            trial("bpr", metrics={"rmse": score}, repeat=number, reproducible=not admitted)
            for number, score in enumerate(scores)
        )

    base = scattered(0.900, 0.905, 0.895, 0.902)
    assert compare(base, scattered(0.904, 0.899, 0.908, 0.901))[0] == 0
    assert compare(base, scattered(0.944, 0.939, 0.948, 0.941))[0] == 1


def test_thresholds_are_set_per_metric_and_per_case(compare):
    thresholds = {"metrics": {"rmse": "1%"}, "cases": [{"algorithm": "knn", "time": "50%"}]}
    slower = [repeats(name, STEADY * 1.3, rmse=0.905) for name in ("als", "knn")]
    _, text = compare(
        run(repeats(), repeats("knn")), run(*slower, suite={"seed": 0, "thresholds": thresholds})
    )
    assert "regressed: als on films (kfold): time" in text and "regressed: knn" not in text


def test_thresholds_from_a_file_win_and_are_checked(compare, tmp_path):
    file, runs = tmp_path / "loose.yaml", (run(repeats()), run(repeats(fit=STEADY * 1.3)))
    file.write_text("thresholds:\n  time: 0.5\n")
    assert compare(*runs, "--thresholds", file)[0] == 0
    file.write_text("thresholds:\n  time: 50\n")
    with pytest.raises(InputError, match=r"loose.yaml:2: time: give a percentage such as 10%"):
        compare(*runs, "--thresholds", file)


def test_only_accuracy_lets_no_timing_decide(compare):
    assert compare(run(repeats()), run(repeats(fit=STEADY * 9)), "--only", "accuracy")[0] == 0
    assert compare(run(repeats()), run(repeats(rmse=0.91)), "--only", "accuracy")[0] == 1


def test_markdown_keeps_labels_as_text_and_adds_to_the_step_summary(compare, tmp_path, monkeypatch):
    summary, label = tmp_path / "summary.md", "<b>|[red]\x1b[2J"
    summary.write_text("earlier\n")
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", str(summary))
    _, text = compare(run(repeats(label)), run(repeats(label, rmse=1.0)), "--markdown", tmp_path / "pr.md")
    markdown = (tmp_path / "pr.md").read_text("utf-8")
    assert r"<b>|[red]\x1b[2J" in text
    assert r"| \<b\>\|\[red\]\\x1b\[2J | rmse | 0.9000 | 1.0000 | +0.1000 |  | **regressed** |" in markdown
    assert summary.read_text("utf-8") == f"earlier\n{markdown}\n"


def test_pytest_benchmarks_own_json_is_read(compare, tmp_path):
    (tmp_path / "test_sum.py").write_text("def test_sum(benchmark):\n    benchmark(sum, range(100))\n")
    options = ["--benchmark-json=saved.json", "--benchmark-max-time=0.001"]
    subprocess.run([sys.executable, "-m", "pytest", *options], cwd=tmp_path, check=True, capture_output=True)
    saved = json.loads((tmp_path / "saved.json").read_text("utf-8"))

    def lasting(seconds):
        [benchmark] = saved["benchmarks"]
        stats = benchmark["stats"] | {"q1": seconds * 0.99, "median": seconds, "q3": seconds * 1.01}
        return saved | {"benchmarks": [benchmark | {"stats": stats}]}

    assert compare(saved, saved)[0] == 0
    status, text = compare(lasting(2e-6), lasting(2.4e-6))
    assert status == 1 and "regressed: test_sum.py::test_sum: time +20.0%, from 2.00 us to 2.40 us" in text
    assert compare(saved, saved | {"machine_info": {"cpu": {"brand_raw": "Other"}}})[0] == 3


@pytest.mark.parametrize(
    ("content", "message"),
    [({"a": 1}, "not a results file"), ({"benchmarks": [{}]}, "benchmarks.0.fullname")],
)
def test_a_file_of_another_kind_is_bad_input(compare, content, message):
    with pytest.raises(InputError, match=message):
        compare(content, run(repeats()))
