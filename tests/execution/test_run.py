import json
import os
import sys
from pathlib import Path

import numpy as np
import pytest

import harness
from commands import TEST_PLUGINS, csv_rows, harness_command, scores, small_suite, write_suite
from harness.execution.system import cpu_quota, usable_cores
from samples import ratings_of

COLUMNS = (
    "dataset split fold repeat algorithm parameters status cached threads train_rows test_rows cold_share "
    "tune_seconds prepare_seconds fit_seconds predict_seconds peak_memory_mb rmse mae synthetic"
)


def unruly(does, **more):
    return {"use": "unruly", "name": does, "with": {"does": does, **more}}


def test_a_run_writes_every_report_and_report_draws_them_again(tmp_path):
    done = harness_command("run", write_suite(tmp_path, reporters=None), cwd=tmp_path)
    out = tmp_path / "reports" / tmp_path.name
    assert done.returncode == 0, done.stderr
    assert "synthetic" in done.stdout
    assert "[4/4] netflix_like kfold fold 1: biased_svd" in done.stderr
    assert "\x1b" not in done.stderr
    rows = csv_rows(out)
    assert " ".join(rows[0]) == COLUMNS
    assert [(row["status"], row["train_rows"], row["test_rows"]) for row in rows] == [
        ("ok", "2500", "2500")
    ] * 4
    saved = json.loads((out / "results.json").read_text("utf-8"))
    assert saved["version"] == 1
    assert saved["suite"]["algorithms"][1]["with"]["learning_rate"] == "auto"
    assert saved["packages"]["numpy"] == np.__version__

    report = (out / "report.md").read_text("utf-8")
    for name in ("report.md", "report.html"):
        (out / name).unlink()
    assert harness_command("report", out).returncode == 0
    assert (out / "report.md").read_text("utf-8") == report
    assert (out / "report.html").exists()


def test_a_score_is_the_one_worked_out_by_hand(tmp_path):
    (tmp_path / "train.csv").write_text("user,item,rating\na,x,1\na,y,2\nb,x,3\n")
    (tmp_path / "test.csv").write_text("user,item,rating\nb,y,5\nc,z,1\n")
    dataset = {"use": "file", "with": {"path": tmp_path / "train.csv", "test": tmp_path / "test.csv"}}
    [trial] = harness.run(small_suite(datasets=[dataset], splits=["given"], algorithms=["unruly"])).trials
    assert trial.metrics == pytest.approx({"rmse": 5**0.5, "mae": 2})
    assert trial.cold_share == 0.5


def test_each_kind_of_failure_takes_down_only_its_own_trial(tmp_path):
    expected = {
        "raise": ("failed", "KeyError"),
        "exit": ("failed", "SystemExit"),
        "nan": ("failed", "NaN"),
        "die": ("crashed", "status 0"),
        "segfault": ("crashed", "SIGSEGV"),
        "hang": ("timeout", "time limit of 3 s"),
        "eat": ("out_of_memory", "memory limit of 100 MB"),
        "chatter": ("ok", ""),
    }
    algorithms = [*map(unruly, expected), {"use": "biased_svd", "with": {"learning_rate": 10}}, "baseline"]
    expected |= {"biased_svd": ("failed", "diverged in epoch 1"), "baseline": ("ok", "")}
    limits = {"seconds": 3, "memory_mb": 100}
    suite = write_suite(tmp_path, algorithms=algorithms, splits=["holdout"], limits=limits)
    assert harness_command("run", suite, "--out", tmp_path).returncode == 1
    trials = json.loads((tmp_path / "results.json").read_text("utf-8"))["trials"]
    assert len(trials) == len(expected)
    for trial in trials:
        status, cause = expected[trial["algorithm"]]
        assert (trial["status"], bool(trial["metrics"])) == (status, status == "ok"), trial["error"]
        assert cause in (trial["error"] or "")
    assert "unruly_plugins.py" in trials[0]["error"]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems give only samples of memory")
def test_a_reused_worker_charges_each_trial_its_own_memory(tmp_path):
    diary = tmp_path / "diary"
    algorithms = [unruly("allocate", amount=200, diary=diary), unruly("nothing", diary=diary)]
    big, small = harness.run(small_suite(algorithms=algorithms, splits=["holdout"])).trials
    assert big.peak_memory_mb > 190 > 20 > small.peak_memory_mb
    assert len(set(diary.read_text().splitlines())) == 1


def test_threads_and_jobs_change_no_metric():
    suite = small_suite(metrics=["rmse", "ndcg@5"])
    one = harness.run(suite, threads=1, fresh=True)
    assert scores(harness.run(suite, threads=3, fresh=True)) == scores(one)
    assert scores(harness.run(suite, jobs=2, fresh=True)) == scores(one)
    assert scores(harness.run(suite | {"seed": 1})) != scores(one)


@pytest.mark.skipif(sys.platform != "linux" or len(usable_cores()) < 2, reason="needs two cores to pin to")
def test_jobs_never_share_cores(tmp_path):
    diary = tmp_path / "diary"
    folds = [{"use": "kfold", "with": {"folds": 4}}]
    results = harness.run(
        small_suite(algorithms=[unruly("sleep", amount=0.2, diary=diary)], splits=folds), jobs=2
    )
    (_, _, blas, *first), (_, _, _, *second) = (line.split() for line in set(diary.read_text().splitlines()))
    assert results.jobs == 2
    assert not set(first) & set(second)
    assert int(blas) == len(first) == results.trials[0].threads


def test_jobs_are_cut_to_the_cores():
    assert harness.run(small_suite(), jobs=2, threads=os.cpu_count()).jobs == 1


@pytest.mark.parametrize(
    ("membership", "files", "quota"),
    [
        ("0::/a/b", {"a/cpu.max": "150000 100000", "a/b/cpu.max": "max 100000"}, 1.5),
        ("0::/", {"cpu.max": "max 100000"}, None),
        ("2:cpu,x:/gone", {"cpu,x/cpu.cfs_quota_us": "200000", "cpu,x/cpu.cfs_period_us": "50000"}, 4),
        ("2:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, None),
    ],
)
def test_a_containers_quota_is_found(tmp_path, membership, files, quota):
    for name, text in {"membership": membership, **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert cpu_quota(tmp_path, tmp_path / "membership") == quota


def test_what_cannot_use_the_data_is_refused_before_any_trial(tmp_path):
    (tmp_path / "r.csv").write_text(
        "user,item,rating\n" + "".join(f"{n % 7},{n},{n % 5}\n" for n in range(50))
    )
    suite = write_suite(
        tmp_path,
        datasets=[{"use": "file", "with": {"path": "r.csv"}}],
        splits=["holdout", "latest"],
        algorithms=[unruly("nothing", diary="diary"), "timesvdpp"],
    )
    done = harness_command("run", suite, "--out", tmp_path / "out")
    assert done.returncode == 2
    assert "'timesvdpp' cannot run on 'file': it needs times" in done.stderr
    assert "'latest' cannot run on 'file': it needs times" in done.stderr
    assert not (tmp_path / "diary").exists()
    assert not (tmp_path / "out").exists()


def test_sweeps_repeats_and_only_make_the_right_trials():
    algorithms = [
        {"use": "biased_svd", "sweep": {"factors": [2, 4]}, "only": {"splits": ["holdout"]}},
        {"use": "baseline", "only": {"splits": "kfold"}, "repeats": 1},
    ]
    splits = ["holdout", {"use": "kfold", "with": {"folds": 2}}]
    trials = harness.run(small_suite(algorithms=algorithms, splits=splits, repeats=2)).trials
    assert [(t.split, t.fold, t.repeat, t.algorithm, t.parameters.get("factors")) for t in trials] == [
        *(("holdout", 0, repeat, f"biased_svd factors={k}", k) for repeat in (0, 1) for k in (2, 4)),
        *(("kfold", fold, 0, "baseline", None) for fold in (0, 1)),
    ]
    assert not any(trial.cached for trial in trials)


def test_an_algorithm_may_skip_metrics():
    algorithms = [{"use": "baseline", "only": {"metrics": ["mae"]}}]
    results = harness.run(small_suite(algorithms=algorithms, metrics=["ndcg@5", "mae"]))
    assert results.to_frame()[["ndcg@5", "mae"]].notna().all().tolist() == [False, True]


def test_the_resolved_suite_repeats_the_run():
    algorithms = ["baseline", {"use": "als", "tune": {"factors": [2, 4]}, "tuning": {"metric": "mae"}}]
    first = harness.run(small_suite(algorithms=algorithms, metrics=["rmse", "recall@5"], splits=["latest"]))
    assert scores(harness.run(first.suite, fresh=True)) == scores(first)
    assert list(first.trials[0].metrics) == ["rmse", "recall@5", "mae"]


def test_too_many_trials_are_refused():
    with pytest.raises(harness.InputError, match="at most 100,000 trials"):
        harness.run(small_suite(repeats=1000, splits=[{"use": "kfold", "with": {"folds": 60}}]))


def test_what_a_plugin_prints_goes_through_the_stream_that_progress_bars_replace(capsys):
    harness.run(small_suite(algorithms=[unruly("chatter")], splits=["holdout"]))
    assert capsys.readouterr() == ("", "chatter \nmore chatter\n")


def test_a_suites_threads_cap_the_worker_that_a_command_starts_early(tmp_path):
    threads = len(usable_cores()) + 1
    algorithms = [unruly("nothing", diary="diary")]
    write_suite(tmp_path, algorithms=algorithms, splits=["holdout"], threads=threads)
    # With the plugin's folder on the path already, the threads are all that the early worker has wrong.
    environment = os.environ | {"PYTHONPATH": str(Path(TEST_PLUGINS).parent)}
    assert harness_command("run", "suite.yaml", cwd=tmp_path, env=environment).returncode == 0
    assert int((tmp_path / "diary").read_text().split()[2]) == threads


def test_each_fold_is_fitted_under_its_own_seed(tmp_path):
    plugin = tmp_path / "seeded.py"
    plugin.write_text(
        "import harness, numpy\n"
        "class Seed(harness.Model):\n"
        "    def __init__(self, seed): self.seed = seed\n"
        "    def predict(self, queries): return numpy.full(len(queries), float(self.seed))\n"
        "class Seeded(harness.Algorithm):\n"
        "    def epochs(self, train, runtime): yield Seed(runtime.seed)\n"
        "@harness.hookimpl\n"
        "def harness_algorithms(): return {'seeded': Seeded}\n"
    )
    near_zero = ratings_of(range(30), [0] * 30, [0, 0.1, 0.2] * 10, scale=(0, 100))
    suite = {"seed": 10, "plugins": [plugin], "algorithms": ["seeded"], "splits": ["kfold"]}
    errors = harness.run(suite, near_zero).to_frame().sort_values("fold").rmse
    assert errors.round().tolist() == [10, 11, 12, 13, 14]
