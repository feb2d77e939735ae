import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import psutil
import pytest

import harness
from commands import scores, small_suite, wait_until
from execution.fake_package import install_fake_package

distributed = pytest.importorskip("distributed")


@contextmanager
def dask(*arguments, **environment):
    command = [
        sys.executable,
        "-P",
        "-m",
        "dask",
        *map(str, arguments),
        "--host",
        "127.0.0.1",
        "--no-dashboard",
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL, env=os.environ | environment) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A scheduler and two workers on loopback, each with a temporary folder of its own."""
    file = tmp_path_factory.mktemp("scheduler") / "address.json"
    with ExitStack() as stack:
        stack.enter_context(
            dask("scheduler", "--port", 0, "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file)
        )
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        for _ in range(2):
            folder = str(tmp_path_factory.mktemp("worker"))
            options = "--no-nanny", "--dashboard-address", "127.0.0.1:0"
            stack.enter_context(dask("worker", address, *options, TMPDIR=folder))
        with distributed.Client(address) as client:
            client.wait_for_workers(2, timeout=120)
        yield address


def test_a_worker_that_lacks_a_plugin_or_has_another_version_is_named(cluster, tmp_path, monkeypatch):
    for version in ("1.0", "2.0"):
        (tmp_path / version).mkdir()
        install_fake_package(tmp_path / version, version)
    monkeypatch.syspath_prepend(tmp_path / "2.0")
    suite = small_suite(algorithms=["only_here"])
    with pytest.raises(harness.InputError, match=r"worker at tcp://.* lacks the plugin 'only_here'"):
        harness.run(suite, scheduler=cluster)
    with distributed.Client(cluster) as client:
        client.run(exec, f"import sys; sys.path.append({str(tmp_path / '1.0')!r})")
    with pytest.raises(harness.InputError, match=r"from only-here 1\.0, and the client has only-here 2\.0"):
        harness.run(suite, scheduler=cluster)


def test_a_cluster_gives_the_same_metrics_even_when_a_worker_is_killed(cluster, tmp_path):
    diary = tmp_path / "diary"
    algorithms = ["biased_svd", {"use": "unruly", "with": {"does": "hang once", "diary": diary}}, "als"]
    suite = small_suite(algorithms=algorithms, splits=["kfold"])
    diary.touch()
    local = harness.run(suite)
    whole = harness.run(suite, scheduler=cluster)
    assert (scores(whole), whole.jobs) == (scores(local), 2)
    assert all(trial.machine and not trial.cached for trial in whole.trials)

    diary.unlink()
    with ThreadPoolExecutor() as threads:
        running = threads.submit(harness.run, suite, scheduler=cluster, fresh=True)
        wait_until(lambda: diary.exists() and diary.read_text())
        psutil.Process(int(diary.read_text().split()[1])).kill()
        assert scores(running.result(timeout=120)) == scores(local)


def test_an_address_that_is_no_scheduler_is_explained():
    with pytest.raises(harness.InputError, match="no Dask scheduler"):
        harness.run(small_suite(), scheduler="nonsense://127.0.0.1:1")
