"""A whole suite, from loading its data to its results."""

import threading
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

from harness.data.cache import configured_limit, trim_cache
from harness.execution import provenance, system
from harness.execution.cache import TrialCache
from harness.execution.lanes import Lane, LocalPool, Pool
from harness.execution.plan import Plan, make_plan
from harness.execution.task import Task
from harness.execution.workspace import TemporaryWorkspace, Workspace
from harness.results.records import DatasetRecord, MetricRecord, Results, Trial
from harness.suite.resolved import Suite


class Observer:
    """Hears how a run goes, from several threads. This one says nothing."""

    def note(self, message: str) -> None: ...

    def loaded(self, dataset: DatasetRecord) -> None: ...

    def planned(self, trials: int, jobs: int, threads: int) -> None: ...

    def started(self, trial: Trial) -> None: ...

    def epoch(self, trial: Trial, number: int) -> None: ...

    def finished(self, trial: Trial) -> None: ...


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with the results so far."""

    def __init__(self, results: Results) -> None:
        super().__init__()
        self.results = results


def run_suite(
    suite: Suite,
    *,
    command: str,
    threads: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    fresh: bool = False,
    observer: Observer | None = None,
) -> Results:
    observer = observer or Observer()
    started, clock = datetime.now(UTC), time.monotonic()
    cache_bytes = configured_limit()
    with (
        TemporaryWorkspace() as temporary,
        closing(
            _pool(suite, temporary.workspace, threads or suite.settings.threads, jobs, scheduler)
        ) as pool,
    ):
        if len(pool.lanes) < jobs and not scheduler:
            observer.note(
                f"Trials never share cores, so {len(pool.lanes)} of the {jobs} jobs will run at once."
            )
        plan = make_plan(suite, temporary.workspace, pool.threads, observer.loaded)
        observer.planned(len(plan.tasks), len(pool.lanes), pool.threads)
        dispatcher = _Dispatcher(plan, pool, fresh, observer)
        packages, (commit, dirty) = provenance.package_versions(plan.suite), provenance.git_state()
        interrupted = dispatcher.run()
    trim_cache(cache_bytes)
    results = Results(
        name=suite.name,
        started=started.isoformat(),
        wall_seconds=time.monotonic() - clock,
        command=command,
        suite=plan.suite.as_dict(),
        jobs=len(pool.lanes),
        machine=system.this_machine(),
        packages=packages,
        git_commit=commit,
        git_dirty=dirty,
        datasets=plan.datasets,
        metrics=[
            MetricRecord(
                name=each.label, higher_is_better=each.plugin.higher_is_better, power=each.plugin.power
            )
            for each in plan.suite.metrics
        ],
        trials=dispatcher.trials,
    )
    if interrupted:
        raise Interrupted(results)
    return results


def _pool(suite: Suite, workspace: Workspace, threads: int | None, jobs: int, scheduler: str | None) -> Pool:
    if scheduler is None:
        return LocalPool(workspace, jobs, threads)
    from harness.execution.cluster import ClusterPool

    return ClusterPool(scheduler, suite, workspace, threads)


class _Dispatcher:
    """Hands each task that the cache lacks to the next free lane, and saves each result at once."""

    def __init__(self, plan: Plan, pool: Pool, fresh: bool, observer: Observer) -> None:
        self.trials = [task.failed("interrupted", "the run was stopped") for task in plan.tasks]
        self._waiting = enumerate(plan.tasks)
        self._pool = pool
        self._fresh = fresh
        self._observer = observer
        self._cache = TrialCache(plan.suite.registry, plan.tasks, pool.hardware)
        self._stopped = threading.Event()

    def run(self) -> bool:
        """Whether Ctrl-C cut it short."""
        with ThreadPoolExecutor(len(self._pool.lanes)) as threads:
            try:
                lanes = [threads.submit(self._drain, lane) for lane in self._pool.lanes]
                for lane in wait(lanes, return_when=FIRST_EXCEPTION).done:
                    lane.result()
            except KeyboardInterrupt:
                return True
            finally:
                self._stopped.set()
                self._pool.close()
        return False

    def _drain(self, lane: Lane) -> None:
        for number, task in self._waiting:
            if self._stopped.is_set():
                return
            trial = (None if self._fresh else self._cache.get(task)) or self._measure(task, lane)
            self.trials[number] = trial
            self._observer.finished(trial)

    def _measure(self, task: Task, lane: Lane) -> Trial:
        self._observer.started(task.blank)
        trial = lane.run(task, partial(self._observer.epoch, task.blank))
        if trial.status == "ok":
            try:
                self._cache.put(task, trial)
            except OSError as error:
                self._observer.note(f"A trial could not be kept in the cache: {error.strerror}.")
        return trial
