"""Runs trials on the workers of a Dask cluster, with no shared file system."""

import threading
import uuid
from collections import defaultdict
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from harness.errors import InputError, cause_of
from harness.execution import remote
from harness.execution.task import Task
from harness.execution.workspace import Workspace
from harness.results.records import Trial
from harness.suite.resolved import Suite

_CONNECT_SECONDS = 10
_WAIT_FOR_A_WORKER_SECONDS = 60
_POLL_SECONDS = 0.2
_ATTEMPTS = 3


class ClusterPool:
    """One lane for each worker that is up when the run starts."""

    def __init__(self, address: str, suite: Suite, workspace: Workspace, threads: int | None) -> None:
        self._client = _connect(address)
        self._workspace = workspace
        self._sent: dict[str, Any] = {}
        self._sending = threading.Lock()
        self._closed = threading.Event()
        try:
            self._job = remote.Job.of(uuid.uuid4().hex, suite)
            machines = self._survey(address)
        except BaseException:
            self._client.close()
            raise
        by_host = defaultdict(list)
        for worker, machine in sorted(machines.items()):
            by_host[machine.host].append(worker)
        # Workers on one host split its cores between them.
        self._seats = {
            worker: (number, len(workers))
            for workers in by_host.values()
            for number, worker in enumerate(workers)
        }
        smallest = min(
            max(1, machine.cores // self._seats[worker][1]) for worker, machine in machines.items()
        )
        self.threads = threads or smallest
        self.hardware = str(sorted({machine.kind for machine in machines.values()}))
        self.lanes = [_Lane(self, worker) for worker in self._seats]

    def _survey(self, address: str) -> dict[str, Any]:
        """Each worker's machine. Raises InputError unless all have the code that this process has."""
        try:
            self._client.wait_for_workers(1, timeout=_WAIT_FOR_A_WORKER_SECONDS)
        except TimeoutError:
            raise InputError(f"{address} has no workers. Start one with: dask worker {address}") from None
        answers = self._client.run(remote.check_worker, self._job, on_error="return")
        problems = [
            f"The worker at {worker} cannot run this suite: {_cause(answer)}"
            for worker, answer in sorted(answers.items())
            if isinstance(answer, BaseException)
        ]
        if problems:
            raise InputError("\n".join(problems))
        return dict(answers)

    def run(self, task: Task, worker: str) -> Trial:
        """Dask moves the trial to another worker if this one is lost."""
        from distributed import KilledWorker

        for _ in range(_ATTEMPTS):
            try:
                data = self._data(task.fold.data)
                arguments = self._job, self._seats, task, data
                future = self._client.submit(
                    remote.run_task, *arguments, workers=[worker], allow_other_workers=True, pure=False
                )
                while not self._closed.is_set():
                    with suppress(TimeoutError):
                        return future.result(timeout=_POLL_SECONDS)
            except (CancelledError, KilledWorker):
                # The only copy of the data went with its worker. The next attempt sends it again.
                cause = "the cluster lost the worker that ran it, or its scheduler"
            except Exception as error:
                cause = f"the cluster could not run it: {_cause(error)}"
            if self._closed.is_set():
                return task.failed("interrupted", "the run was stopped")
        return task.failed("crashed", cause)

    def _data(self, fingerprint: str) -> Any:
        """A handle on the data set. Each worker fetches it once, and keeps it while the handle lives."""
        with self._sending:
            if fingerprint not in self._sent or self._sent[fingerprint].status != "finished":
                data = self._workspace.data(fingerprint)
                self._sent[fingerprint] = self._client.scatter(
                    data, hash=False, timeout=_WAIT_FOR_A_WORKER_SECONDS
                )
            return self._sent[fingerprint]

    def close(self) -> None:
        if not self._closed.is_set():
            self._closed.set()
            with suppress(Exception):
                self._client.run(remote.end_job, self._job.id, on_error="ignore", callback_timeout=1)
            self._client.close()


@dataclass(frozen=True)
class _Lane:
    pool: ClusterPool
    worker: str

    def run(self, task: Task, on_epoch: Callable[[int], None]) -> Trial:
        return self.pool.run(task, self.worker)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError('--scheduler needs Dask. Run: pip install "recsys-harness[dask]"') from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error}).") from None


def _cause(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"it lacks the module {error.name}. Install the same packages there as here."
    return cause_of(error)
