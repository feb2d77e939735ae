"""The program that runs in each side's environment: it plans the suite once, then runs trials on request."""

import inspect
import os
import signal
import sys
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness.errors import InputError
from harness.execution import system
from harness.execution.plan import Plan, make_plan
from harness.execution.task import Task
from harness.execution.worker import Worker
from harness.execution.workspace import TemporaryWorkspace, Workspace
from harness.regression.environment import relocated
from harness.regression.messages import PROTOCOL, Briefing, Greeting, Request
from harness.results.records import MetricRecord, Record, Results, Trial
from harness.suite.document import Document
from harness.suite.load import resolve
from harness.suite.resolved import Suite


class _QuietWorker(Worker):
    program = "harness.regression.clock"


class _Sampler:
    def __init__(self, tasks: list[Task], workspace: Workspace) -> None:
        self._tasks = tasks
        self._workspace = workspace
        self._worker: Worker | None = None
        self._serving: tuple[int, int] | None = None

    def run(self, request: Request) -> Trial:
        if self._worker is None or self._serving != (request.sitting, request.threads):
            self.close()
            self._serving = request.sitting, request.threads
            # Cores differ in speed from moment to moment, so both sides take the same one.
            cores = system.usable_cores()
            shared = [cores[request.sitting % len(cores)]] if request.threads == 1 else None
            self._worker = _QuietWorker(self._workspace, request.threads, shared)
        task = self._tasks[request.trial]
        blank = task.blank.model_copy(update={"threads": request.threads})
        # A time limit was set with all the suite's threads in mind.
        seconds = task.limits.seconds and task.limits.seconds * max(1, task.blank.threads / request.threads)
        limits = task.limits.model_copy(update={"seconds": seconds})
        trial = self._worker.run(task.model_copy(update={"blank": blank, "limits": limits}))
        if trial.tuning:
            self._tasks[request.trial] = _tuned(task, trial.tuning.chosen)
        return trial

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def _tuned(task: Task, chosen: dict[str, Any]) -> Task:
    """Tuning is not timed, so further samples start from its choice."""
    algorithm = task.algorithm.model_copy(update={"parameters": task.algorithm.parameters | chosen})
    procedure = task.procedure.model_copy(update={"tune": {}})
    return task.model_copy(update={"algorithm": algorithm, "procedure": procedure})


def _load(briefing: Briefing) -> Suite:
    """This side's own suite and plugin files, on the working tree's data files, which git may not have."""
    folder = briefing.suite.parent
    own = relocated(briefing.suite, briefing.original, briefing.checkout)
    document = replace(Document.read(own if own.exists() else briefing.suite), source=str(briefing.suite))
    if isinstance(document.value, dict):
        if files := document.value.get("plugins"):
            document.value["plugins"] = [
                str(relocated(folder / Path(str(file)).expanduser(), briefing.original, briefing.checkout))
                for file in (files if isinstance(files, list) else [files])
            ]
        # Learning curves are not judged.
        document.value.update(curves=False)
    suite = resolve(document, briefing.suite)
    for algorithm in suite.algorithms:
        source = Path(inspect.getfile(type(algorithm.plugin)))
        installed = "site-packages" in source.parts or source.is_relative_to(briefing.checkout)
        if source.is_relative_to(briefing.original) and not installed:
            raise InputError(
                f"{algorithm.location}: both sides would import '{algorithm.label}' from {source}. "
                "Name the folder of its package with --project."
            )
    # The gate decides for itself how often to repeat.
    return replace(suite, algorithms=[replace(algorithm, repeats=1) for algorithm in suite.algorithms])


def _unmeasured(plan: Plan) -> Results:
    return Results(
        name=plan.suite.name,
        started=datetime.now(UTC).isoformat(),
        wall_seconds=0,
        command="harness gate",
        suite=plan.suite.as_dict(),
        machine=system.this_machine(),
        packages={},
        datasets=plan.datasets,
        metrics=[
            MetricRecord(name=metric.label, higher_is_better=metric.plugin.higher_is_better)
            for metric in plan.suite.metrics
        ],
        trials=[task.blank for task in plan.tasks],
    )


def _serve(briefing: Briefing) -> None:
    # The answers move to a private descriptor, so that a plugin may print as it likes.
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8")
    os.dup2(2, 1)

    def tell(message: Record) -> None:
        print(message.model_dump_json(), file=answers, flush=True)

    with TemporaryWorkspace() as temporary:
        try:
            if briefing.protocol != PROTOCOL:
                raise InputError("its recsys-harness is of a release that this gate cannot drive.")
            suite = _load(briefing)
            threads = briefing.threads or suite.settings.threads or len(system.usable_cores())
            plan = make_plan(suite, temporary.workspace, threads)
        except InputError as error:
            tell(Greeting(error=str(error).replace(str(briefing.checkout), str(briefing.original))))
            return
        tell(Greeting(plan=_unmeasured(plan)))
        with closing(_Sampler(plan.tasks, temporary.workspace)) as sampler:
            for line in sys.stdin:
                tell(sampler.run(Request.model_validate_json(line)))


def _stop_quietly(*_: object) -> None:
    """Raises, so that the workers are cleared away. SystemExit would pass for a plugin's own fault."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    raise KeyboardInterrupt


if __name__ == "__main__":
    system.die_with_parent()
    signal.signal(signal.SIGTERM, _stop_quietly)
    _serve(Briefing.model_validate_json(sys.argv[1]))
