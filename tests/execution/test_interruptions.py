import os
import random
import signal
import subprocess
import sys
import time

import pytest

import harness
from commands import PROGRAM, csv_rows, harness_command, has_ended, scores, wait_until, write_suite
from harness.data.cache import cache_folder
from harness.results.files import load_results

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="sends signals, and sets resource limits")


@pytest.fixture(autouse=True)
def private_temporary_folder(tmp_path, monkeypatch):
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))


def start(suite, out):
    return subprocess.Popen(
        [*PROGRAM, "run", suite, "--out", out],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )


def saved_trials():
    return set((cache_folder() / "trials").glob("*.npz"))


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_a_stopped_run(tmp_path, sent):
    diary = tmp_path / "diary"
    algorithms = ["baseline", {"use": "unruly", "with": {"does": "hang", "diary": str(diary)}}, "biased_svd"]
    with start(write_suite(tmp_path, algorithms=algorithms, splits=["holdout"]), tmp_path / "out") as run:
        wait_until(lambda: diary.exists() and diary.read_text())
        run.send_signal(sent)
        assert "Traceback" not in run.stderr.read()
    wait_until(lambda: has_ended(int(diary.read_text().split()[0])))
    if sent != signal.SIGKILL:
        assert run.returncode == 130
        assert [row["status"] for row in csv_rows(tmp_path / "out")] == ["ok", "interrupted", "interrupted"]
        assert not list((tmp_path / "tmp").iterdir())


@pytest.mark.parametrize("step", ["BaseFileLock.acquire", "BaseFileLock.release"])
def test_a_folder_left_half_made_or_half_deleted_goes_with_the_next_run(tmp_path, step):
    script = f"""
import os, pathlib, filelock
from harness.execution.workspace import TemporaryWorkspace

def die(lock, *arguments, **options):
    pathlib.Path(lock.lock_file).with_name("owner").unlink(missing_ok=True)
    os._exit(0)

filelock.{step} = die
TemporaryWorkspace().close()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert list((tmp_path / "tmp").iterdir())
    # A living process may be about to lock its own.
    (starting := tmp_path / "tmp" / f"recsys-harness-work-{os.getpid()}-new").mkdir()
    assert harness_command("run", write_suite(tmp_path), "--out", tmp_path / "out").returncode == 0
    assert list((tmp_path / "tmp").iterdir()) == [starting]


def test_twenty_kills_lose_nothing_and_change_nothing(tmp_path):
    suite, out = write_suite(tmp_path, splits=[{"use": "kfold", "with": {"folds": 40}}]), tmp_path / "out"
    moments, kept = random.Random(0), set()
    for _ in range(20):
        with start(suite, out) as run:
            # After some of its 80 trials and a little more, so the later kills land among the writes.
            wanted = f"[{min(80, len(kept) + moments.randint(1, 8))}/80]"
            next(line for line in run.stderr if line.startswith(wanted))
            time.sleep(moments.uniform(0, 0.03))
            run.kill()
        assert saved_trials() >= kept
        kept = saved_trials()
        if (out / "results.json").exists():
            assert len(load_results(out).trials) == 80
    assert harness_command("run", suite, "--out", out).returncode == 0
    rerun = load_results(out)
    assert sum(trial.cached for trial in rerun.trials) == len(kept)
    assert scores(rerun) == scores(harness.run(suite, fresh=True))
    assert not list((tmp_path / "tmp").iterdir())
    assert sorted(path.name for path in out.iterdir()) == [
        ".harness",
        "per_user.npz",
        "results.csv",
        "results.json",
    ]


@pytest.mark.parametrize("room", [1000, 60_000])
def test_a_disk_that_fills_spares_earlier_results(tmp_path, room):
    import resource

    out = tmp_path / "out"
    assert harness_command("run", write_suite(tmp_path), "--out", out).returncode == 0
    earlier, kept = (out / "results.json").read_bytes(), saved_trials()
    suite = write_suite(tmp_path, repeats=5)
    full = harness_command(
        "run", suite, "--out", out, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    )
    assert full.returncode == 2
    assert "File too large" in full.stderr
    assert (out / "results.json").read_bytes() == earlier
    assert saved_trials() >= kept
    assert harness_command("run", suite, "--out", out).returncode == 0
    assert scores(load_results(out)) == scores(harness.run(suite, fresh=True))
