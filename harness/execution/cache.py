"""Finished trials, kept so that a rerun does only what is missing."""

import hashlib
import json
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from harness.data.archive import DAMAGE, read_archive, write_archive
from harness.data.cache import cache_folder
from harness.data.parameters import Plugin
from harness.execution import provenance
from harness.execution.task import Recipe, Task
from harness.plugin.algorithm import Algorithm
from harness.plugin.metric import Metric
from harness.plugin.registry import Registry
from harness.results.records import FORMAT_VERSION, Tally, Trial

# Labels are no part of a measurement: a renamed entry keeps its results.
_LABELS = {"dataset", "split", "algorithm", "swept", "swept_from"}


class TrialCache:
    """The key covers the data, the fold's rows, parameters, seed, threads, code and the kind of machine."""

    def __init__(self, registry: Registry, tasks: list[Task], where: str) -> None:
        self._registry = registry
        self._where = where
        self._folder = cache_folder() / "trials"
        self._digest = cache(lambda place: provenance.code_digest(place, provenance.SOURCES_AND_BINARIES))
        self._versions = cache(_versions)
        # Now, before any trial: code that is edited during the run must not vouch for its results.
        self._paths = {id(task): self._path(task) for task in tasks}

    def get(self, task: Task) -> Trial | None:
        path = self._paths[id(task)]
        with suppress(OSError, *DAMAGE):
            saved, tallies = read_archive(path)
            labels = task.blank.model_dump(include=_LABELS)
            tallies = {metric: Tally(*parts) for metric, parts in tallies.items()}
            trial = Trial.model_validate(json.loads(saved) | labels | {"cached": True, "tallies": tallies})
            path.touch()
            return trial if _within_limits(trial, task) else None
        return None

    def put(self, task: Task, trial: Trial) -> None:
        tallies = {metric: (tally.sums, tally.counts) for metric, tally in trial.tallies.items()}
        write_archive(self._paths[id(task)], {"version": FORMAT_VERSION}, (trial.model_dump_json(), tallies))

    def _path(self, task: Task) -> Path:
        recipes: list[tuple[Recipe, type[Plugin]]] = [
            (task.algorithm, Algorithm),
            *((recipe, Metric) for recipe in task.metrics.values()),
        ]
        plugins = [recipe.build(self._registry, base) for recipe, base in recipes]
        places = {place for plugin in plugins for place in provenance.packages_behind(type(plugin))}
        # A parameter may name a file, such as one of weights.
        places |= {
            value for plugin in plugins for _, value in plugin if isinstance(value, Path) and value.exists()
        }
        key = [
            FORMAT_VERSION,
            self._where,
            task.model_dump(mode="json", exclude={"limits": True, "plugin_files": True, "blank": _LABELS}),
            sorted(map(self._digest, places | set(self._registry.local_files))),
            self._versions(frozenset(module for plugin in plugins for module in plugin.requires)),
        ]
        return self._folder / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()}.zip"


def _versions(modules: frozenset[str]) -> list[str]:
    return [
        metadata.version(name) for name in sorted({"numpy", "scipy"} | provenance.distributions_of(modules))
    ]


def _within_limits(trial: Trial, task: Task) -> bool:
    seconds = sum(
        filter(None, (trial.tune_seconds, trial.prepare_seconds, trial.fit_seconds, trial.predict_seconds))
    )
    used = ((seconds, task.limits.seconds), (trial.peak_memory_mb or 0, task.limits.memory_mb))
    return all(limit is None or amount <= limit for amount, limit in used)
