"""Finished trials, kept so that a rerun does only what is missing."""

import hashlib
import json
import uuid
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np

from harness.data.archive import DAMAGE
from harness.data.cache import cache_folder
from harness.data.parameters import Plugin
from harness.execution import provenance
from harness.execution.installed import versions_of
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
        self._versions = cache(partial(versions_of, ("numpy", "scipy")))
        # Now, before any trial: code that is edited during the run must not vouch for its results.
        self._paths = {id(task): self._path(task) for task in tasks}

    def get(self, task: Task) -> Trial | None:
        path = self._paths[id(task)]
        with suppress(OSError, *DAMAGE), path.open("rb") as file, np.load(file) as entry:
            text, *arrays = entry.values()
            fields, names = json.loads(text.tobytes())
            tallies = dict(zip(names, map(Tally, arrays[::2], arrays[1::2]), strict=True))
            labels = task.blank.model_dump(include=_LABELS)
            trial = Trial.model_validate(json.loads(fields) | labels | {"cached": True, "tallies": tallies})
            path.touch()
            return trial if _within_limits(trial, task) else None
        return None

    def put(self, task: Task, trial: Trial) -> None:
        """Not flushed to disk, which takes longer than a small trial. Checksums catch a power cut."""
        text = json.dumps([trial.model_dump_json(), list(trial.tallies)]).encode()
        arrays = [array for tally in trial.tallies.values() for array in (tally.sums, tally.counts)]
        self._folder.mkdir(parents=True, exist_ok=True)
        draft = self._folder / f"{uuid.uuid4().hex}.partial"
        with draft.open("wb") as file:
            np.savez(file, np.frombuffer(text, np.uint8), *arrays)
        draft.replace(self._paths[id(task)])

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
        return self._folder / f"{hashlib.sha256(json.dumps(key).encode()).hexdigest()}.npz"


def _within_limits(trial: Trial, task: Task) -> bool:
    seconds = sum(
        filter(None, (trial.tune_seconds, trial.prepare_seconds, trial.fit_seconds, trial.predict_seconds))
    )
    used = ((seconds, task.limits.seconds), (trial.peak_memory_mb or 0, task.limits.memory_mb))
    return all(limit is None or amount <= limit for amount, limit in used)
