"""One trial, inside a worker process."""

import gc
import importlib
import mmap
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import islice
from typing import Any

import numpy as np
import psutil

from harness.data.loaded import Data
from harness.data.ratings import Ratings
from harness.data.stored import pack
from harness.errors import ModelError
from harness.evaluation.folds import cold_share, masks_of, sides_of
from harness.evaluation.procedure import evaluate
from harness.execution import system
from harness.execution.task import FoldKey, Task, digest_of
from harness.execution.workspace import Workspace
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm
from harness.plugin.dataset import Split
from harness.plugin.faults import described
from harness.plugin.metric import Metric
from harness.plugin.registry import Registry
from harness.results.records import Trial

MEGABYTE = 2**20

registry_with = cache(Registry)


@dataclass(frozen=True)
class Started:
    """The rows are ready, and the trial's limits count from now."""

    #: The fields of the trial that are known already, and are kept if the process dies.
    known: dict[str, Any]
    resident_bytes: int


def run_trial(task: Task, workspace: Workspace, tell: Callable[[Started | int], None]) -> Trial:
    """`tell` hears when the trial starts, and then of each epoch. A failure is a trial that says why."""
    known: dict[str, Any] = {"machine": system.this_machine()}
    try:
        registry = registry_with(task.plugin_files)
        runtime = Runtime(task.fold.seed, task.blank.threads)
        algorithm = task.algorithm.build(registry, Algorithm)
        metrics = {label: recipe.build(registry, Metric) for label, recipe in task.metrics.items()}
        split = task.fold.split.build(registry, Split)
        for plugin in (algorithm, *metrics.values()):
            for module in plugin.requires:
                importlib.import_module(module)
        train, test = workspace.fold(task.fold, lambda data: _cut(data, split, task.fold, runtime))
        known |= {"train_rows": len(train), "test_rows": len(test), "cold_share": cold_share(train, test)}

        _settle(train, test, runtime)
        has_peak = system.reset_peak_memory()
        resident = psutil.Process().memory_info().rss
        tell(Started(known, resident))
        # Under one seed the folds would share their luck, and no test of a gap could see it.
        runtime = Runtime(task.fold.seed + task.fold.number, runtime.threads)
        measurement = evaluate(algorithm, task.procedure, metrics, train, test, runtime, tell)
        if has_peak:
            known["peak_memory_mb"] = max(0, system.peak_memory() - resident) / MEGABYTE
        return task.blank.model_copy(update=known | dict(measurement))
    except MemoryError as error:
        return task.failed("out_of_memory", f"out of memory: {error}", **known)
    except (Exception, SystemExit) as error:
        return task.failed("failed", described(error), **known)


def _cut(data: Data, split: Split, key: FoldKey, runtime: Runtime) -> tuple[Ratings, Ratings]:
    fold = next(islice(masks_of(split, data, runtime), key.number, None), None)
    if fold is None or digest_of(fold) != key.masks:
        raise ModelError(
            f"the split '{key.split.use}' gives other rows each time. It must draw from runtime.rng()."
        )
    return sides_of(fold, split, data, runtime)


def _settle(train: Ratings, test: Ratings, runtime: Runtime) -> None:
    """Pays what the first trial in a process would otherwise be charged for, in time and in memory."""
    runtime.rng()
    runtime.map(int, runtime.threads)
    for array in pack((train, test))[1]:
        array.view(np.uint8)[:: mmap.PAGESIZE].sum()
    gc.collect()
    system.release_freed_memory()
