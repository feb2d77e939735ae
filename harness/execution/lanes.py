"""Lanes are where trials run side by side: worker processes here, or the workers of a cluster."""

from collections.abc import Callable, Sequence
from typing import Protocol

from harness.execution import system
from harness.execution.task import Task
from harness.execution.worker import Worker
from harness.execution.workspace import Workspace
from harness.results.records import Trial


class Lane(Protocol):
    def run(self, task: Task, on_epoch: Callable[[int], None]) -> Trial: ...


class Pool(Protocol):
    @property
    def lanes(self) -> Sequence[Lane]: ...

    #: Per trial.
    threads: int
    #: What timings depend on, for the cache's key.
    hardware: str

    def close(self) -> None:
        """Stops whatever is running. It may be called from any thread, and more than once."""


class LocalPool:
    """As many of `jobs` workers as can each have cores of their own."""

    def __init__(self, workspace: Workspace, jobs: int, threads: int | None) -> None:
        cores = system.usable_cores()
        jobs = max(1, min(jobs, len(cores) // (threads or 1)))
        self.threads = threads or len(cores) // jobs
        self.hardware = str(system.this_machine().kind)
        shares = [share_of(cores, job, jobs) if jobs > 1 else None for job in range(jobs)]
        self.lanes = [Worker(workspace, self.threads, share) for share in shares]

    def close(self) -> None:
        for worker in self.lanes:
            worker.close()


def share_of(cores: Sequence[int], number: int, among: int) -> Sequence[int]:
    size = max(1, len(cores) // among)
    first = number * size % len(cores)
    return cores[first : first + size]
