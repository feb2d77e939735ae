"""What runs inside a Dask worker. Each trial still gets a process of the harness's own."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

from harness.data.loaded import Data
from harness.errors import InputError
from harness.execution import provenance, system
from harness.execution.installed import installed_plugins
from harness.execution.lanes import share_of
from harness.execution.task import Task
from harness.execution.worker import Worker
from harness.execution.workspace import TemporaryWorkspace
from harness.plugin.registry import KINDS, Registered
from harness.results.records import Machine, Trial
from harness.suite.resolved import Suite

# A client that is killed cannot say that it has finished.
_IDLE_SECONDS = 300


@dataclass(frozen=True)
class Job:
    """What a worker must know of one run."""

    id: str
    #: For each installed plugin, by kind and name: its package and version, and a digest of its source.
    plugins: dict[tuple[str, str], tuple[str, list[str]]]
    #: The suite's own plugin files and their neighbours, by path below `root`.
    files: dict[str, bytes]
    root: Path

    @classmethod
    def of(cls, run_id: str, suite: Suite) -> Self:
        registered = {
            (kind, chosen.registered.name): chosen.registered
            for kind in ("algorithms", "splits", "metrics")
            for chosen in getattr(suite, kind)
            if chosen.registered.origin.version
        }
        source_of = _source_digests()
        plugins = {key: (str(each.origin), source_of(each)) for key, each in registered.items()}
        paths = [Path(os.path.normpath(path)) for path in suite.registry.local_files]
        root = Path(os.path.commonpath([path.parent for path in paths] or [Path()]))
        return cls(
            run_id, plugins, {path.relative_to(root).as_posix(): path.read_bytes() for path in paths}, root
        )


def _source_digests() -> Callable[[Registered[Any]], list[str]]:
    """Reads each package once, however many plugins it has."""
    digest = cache(lambda place: provenance.code_digest(place, provenance.SOURCES))
    return lambda registered: sorted(map(digest, provenance.packages_behind(registered.cls)))


def check_worker(job: Job) -> Machine:
    registry, source_of = installed_plugins(), _source_digests()
    for (kind, name), (origin, source) in job.plugins.items():
        try:
            registered = registry.find(KINDS[kind], name)
        except InputError:
            raise InputError(f"it lacks the plugin '{name}'. Install {origin} there.") from None
        if missing := registered.missing_requirement():
            raise InputError(missing)
        if str(registered.origin) != origin:
            raise InputError(f"it has '{name}' from {registered.origin}, and the client has {origin}.")
        if source_of(registered) != source:
            raise InputError(f"its source code for '{name}' ({origin}) differs from the client's.")
    return system.this_machine()


class _Session:
    """One job's files, data and process on this worker."""

    def __init__(self, job: Job, threads: int, seat: tuple[int, int]) -> None:
        check_worker(job)
        self.temporary = TemporaryWorkspace()
        self.code = self.temporary.workspace.folder / "plugins"
        for name, content in job.files.items():
            (self.code / name).parent.mkdir(parents=True, exist_ok=True)
            (self.code / name).write_bytes(content)
        self.worker = Worker(self.temporary.workspace, threads, share_of(system.usable_cores(), *seat))
        self.expiry = threading.Timer(0, lambda: None)


_sessions: dict[str, _Session] = {}
# However many threads the Dask worker has, trials must not share its cores.
_one_trial = threading.Lock()


def run_task(job: Job, seats: dict[str, tuple[int, int]], task: Task, data: Data) -> Trial:
    from distributed import get_worker

    with _one_trial, _session(job, task.blank.threads, seats.get(get_worker().address, (0, 1))) as session:
        session.temporary.workspace.add_data(task.fold.data, data)
        files = tuple(session.code / os.path.relpath(path, job.root) for path in task.plugin_files)
        return session.worker.run(task.model_copy(update={"plugin_files": files}))


@contextmanager
def _session(job: Job, threads: int, seat: tuple[int, int]) -> Iterator[_Session]:
    session = _sessions.get(job.id) or _sessions.setdefault(job.id, _Session(job, threads, seat))
    session.expiry.cancel()
    try:
        yield session
    finally:
        session.expiry = threading.Timer(_IDLE_SECONDS, end_job, [job.id])
        session.expiry.daemon = True
        session.expiry.start()


def end_job(job_id: str) -> None:
    if session := _sessions.pop(job_id, None):
        session.expiry.cancel()
        session.worker.close()
        session.temporary.close()
