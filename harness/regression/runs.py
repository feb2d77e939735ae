"""Saved results and pytest-benchmark's JSON, brought to one form: samples of each measure of each case."""

import math
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from harness.errors import InputError
from harness.results.files import read_json, results_file, results_from, validating
from harness.results.records import Results, Trial
from harness.suite.document import Document
from harness.suite.problems import Problems
from harness.suite.thresholds import Thresholds

TIME = "time"
PHASES = ("prepare", "fit", "predict")
MEMORY = "memory"
#: Only the gate has these: the time on all threads, and the memory of a case's first trial in a process.
THREADED_TIME = "threaded time"
FIRST_MEMORY = "first-run memory"


class Case(NamedTuple):
    """A pytest benchmark has only a name, which stands in the algorithm's place."""

    algorithm: str
    dataset: str = ""
    split: str = ""

    def __str__(self) -> str:
        return f"{self.algorithm} on {self.dataset} ({self.split})" if self.dataset else self.algorithm


def case_of(trial: Trial) -> Case:
    return Case(trial.algorithm, trial.dataset, trial.split)


def seconds_of(trial: Trial) -> list[float]:
    """In the order of PHASES."""
    return [trial.prepare_seconds or 0.0, trial.fit_seconds or 0.0, trial.predict_seconds or 0.0]


@dataclass
class Samples:
    """All that one run found about one case."""

    #: By metric, then by fold and repeat.
    scores: dict[str, dict[tuple[int, int], float]] = field(default_factory=dict)
    #: Seconds or megabytes, by measure.
    costs: dict[str, list[float]] = field(default_factory=dict)
    #: The fold and repeat of every trial, failed ones included.
    trials: set[tuple[int, int]] = field(default_factory=set)
    failure: str | None = None
    reproducible: bool = True
    #: Whether every cost is from an earlier run.
    cached: bool = True
    #: Nothing is compared unless these agree.
    data: dict[str, Any] = field(default_factory=dict)
    #: Costs are not compared unless these agree.
    setup: dict[str, Any] = field(default_factory=dict)

    def add_outcome(self, trial: Trial) -> None:
        self.trials.add((trial.fold, trial.repeat))
        if trial.status != "ok":
            cause = (trial.error or "").strip().partition("\n")[0]
            self.failure = self.failure or f"{trial.status.replace('_', ' ')}: {cause}".removesuffix(": ")
            return
        for metric, score in trial.metrics.items():
            if score is not None:
                scores = self.scores.setdefault(metric, {})
                scores[trial.fold, trial.repeat] = score
                # A plugin may claim that a seed fixes its result, and be wrong.
                self.reproducible &= trial.reproducible and math.isclose(
                    score, scores.get((trial.fold, 0), score)
                )

    def add_cost(self, measure: str, value: float | None) -> None:
        if value is not None:
            self.costs.setdefault(measure, []).append(value)

    def add_costs(self, trial: Trial) -> None:
        self.cached &= trial.cached
        self.add_cost(MEMORY, trial.peak_memory_mb)
        seconds = seconds_of(trial)
        for measure, value in zip((TIME, *PHASES), (sum(seconds), *seconds), strict=True):
            self.add_cost(measure, value)


@dataclass
class Run:
    label: str
    started: datetime
    commit: str | None = None
    dirty: bool = False
    cases: dict[Case, Samples] = field(default_factory=dict)
    #: Whether higher is better, for each metric that the suite asks for.
    metrics: dict[str, bool] = field(default_factory=dict)
    thresholds: Thresholds = field(default_factory=Thresholds)
    #: The names of generated data sets.
    synthetic: set[str] = field(default_factory=set)


def read_run(path: Path) -> Run:
    """From a run's folder, a results file, or a file that pytest-benchmark saved."""
    file = results_file(path)
    saved = read_json(file)
    with validating(file):
        if isinstance(saved, dict) and "benchmarks" in saved:
            return _from_benchmarks(_Benchmarks.model_validate(saved), str(path))
        return from_results(results_from(saved, file), str(path))


def read_thresholds(file: Path) -> Thresholds:
    """The `thresholds:` of a suite, or of a file with no other key. No plugin is run."""
    document = Document.read(file)
    if not isinstance(document.value, dict) or "thresholds" not in document.value:
        raise InputError(f"{file}: it has no `thresholds:` key.")
    problems = Problems(document, file.parent)
    thresholds = problems.validate(Thresholds, document.value["thresholds"], ("thresholds",))
    problems.raise_any()
    assert thresholds is not None
    return thresholds


def from_results(results: Results, label: str) -> Run:
    run = unmeasured(results, label)
    for trial in sorted(results.trials, key=lambda trial: trial.repeat):
        samples = run.cases[case_of(trial)]
        samples.add_outcome(trial)
        if trial.status == "ok":
            samples.add_costs(trial)
    return run


def unmeasured(results: Results, label: str) -> Run:
    """With every case, but no samples yet."""
    run = Run(
        label,
        _utc(results.started, label),
        results.git_commit,
        results.git_dirty,
        metrics={metric.name: metric.higher_is_better for metric in results.metrics},
        thresholds=Thresholds.model_validate(results.suite.get("thresholds", {})),
        synthetic={dataset.name for dataset in results.datasets if dataset.synthetic},
    )
    fingerprints = {dataset.name: dataset.fingerprint for dataset in results.datasets}
    for trial in results.trials:
        cpu, cores, system = (trial.machine or results.machine).kind
        setup = {"CPU": cpu, "cores": cores, "system": system, "threads": trial.threads, "jobs": results.jobs}
        data = _data_identity(results.suite, trial, fingerprints.get(trial.dataset))
        run.cases[case_of(trial)] = Samples(data=data, setup=setup)
    return run


def _data_identity(suite: dict[str, Any], trial: Trial, fingerprint: str | None) -> dict[str, Any]:
    """What decides the rows that a case is trained and scored on."""
    split = {entry["name"]: entry for entry in suite.get("splits", [])}.get(trial.split, {})
    settings = {"split": split.get("use")} | {f"split's {key}": x for key, x in split.get("with", {}).items()}
    return {"fingerprint": fingerprint, "seed": suite.get("seed")} | settings | suite.get("ranking", {})


def _utc(text: str, label: str) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError as error:
        raise InputError(f"{label}: {text!r} is not an ISO 8601 time.") from error
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


class _Statistics(BaseModel):
    q1: float = Field(ge=0, allow_inf_nan=False)
    median: float = Field(ge=0, allow_inf_nan=False)
    q3: float = Field(ge=0, allow_inf_nan=False)
    rounds: int


class _Benchmark(BaseModel):
    fullname: str
    stats: _Statistics


class _Machine(BaseModel):
    system: str = ""
    cpu: dict[str, Any] = {}


class _Commit(BaseModel):
    id: str | None = None
    dirty: bool = False


class _Benchmarks(BaseModel):
    benchmarks: list[_Benchmark]
    machine_info: _Machine
    commit_info: _Commit = _Commit()
    datetime: str


def _from_benchmarks(saved: _Benchmarks, label: str) -> Run:
    machine, commit = saved.machine_info, saved.commit_info
    setup = {"CPU": machine.cpu.get("brand_raw"), "cores": machine.cpu.get("count"), "system": machine.system}
    run = Run(
        label,
        _utc(saved.datetime, label),
        None if commit.id in ("unversioned", "unknown") else commit.id,
        commit.dirty,
        # A benchmark is the mean of many calls, so even a change of microseconds is real.
        thresholds=Thresholds(least_seconds=0),
    )
    for benchmark in saved.benchmarks:
        stats = benchmark.stats
        # Rounds in a row are not independent, and not always saved. Their quartiles stand for them.
        seconds = [stats.q1, stats.median, stats.q3] if stats.rounds > 2 else [stats.median]
        run.cases[Case(benchmark.fullname)] = Samples(costs={TIME: seconds}, cached=False, setup=setup)
    return run
