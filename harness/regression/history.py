"""A folder of saved runs as series across commits, with the steps in each."""

import itertools
import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean, median

from harness.errors import InputError
from harness.execution.publish import STATE_FOLDER
from harness.regression.checkout import Repository
from harness.regression.comparison import Kind, cost_rule, score_rule
from harness.regression.runs import MEMORY, TIME, Case, Run, Samples, read_run
from harness.regression.steps import level_changes
from harness.regression.verdicts import Change, Rule, Verdict, cost_change, score_change
from harness.results.files import RESULTS_FILE


@dataclass(frozen=True)
class Step:
    #: The position of the first run at the new level.
    run: int
    before: float
    after: float
    verdict: Verdict


@dataclass
class Line:
    """Runs that can be compared with one another: on the same data and, for costs, on like machines."""

    #: The samples of each run, by its position.
    samples: dict[int, list[float]] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    @property
    def values(self) -> dict[int, float]:
        return {run: median(samples) for run, samples in self.samples.items()}


@dataclass
class Series:
    case: Case
    kind: Kind
    measure: str
    #: By a description of what their runs have in common.
    lines: dict[str, Line] = field(default_factory=dict)

    @property
    def steps(self) -> list[Step]:
        return [step for line in self.lines.values() for step in line.steps]


@dataclass(frozen=True)
class History:
    #: Oldest first.
    runs: list[Run]
    series: list[Series]
    #: Why each of the other JSON files was left out.
    skipped: list[str]


def read_history(folder: Path) -> History:
    if not folder.is_dir():
        raise InputError(f"{folder}: not a folder. Give one that holds saved results, at any depth.")
    runs, skipped = [], []
    for file in sorted(folder.rglob("*.json")):
        if STATE_FOLDER in file.relative_to(folder).parts:
            continue  # A run's own bookkeeping.
        try:
            runs.append(read_run(file.parent if file.name == RESULTS_FILE else file))
        except InputError as error:
            skipped.append(str(error))
    if not runs:
        raise InputError("\n".join([f"{folder}: it holds no saved results.", *skipped[:5]]))
    runs = _in_order(runs, Repository.around(folder) or Repository.around(Path.cwd()))
    return History(runs, _series(runs), skipped)


def _in_order(runs: list[Run], repository: Repository | None) -> list[Run]:
    """By commit if git knows them all, so that an old commit measured late takes its proper place."""
    runs = sorted(runs, key=lambda run: run.started)
    commits = {run.commit or "" for run in runs}
    if repository and len(order := repository.oldest_first(commits)) == len(commits):
        runs.sort(key=lambda run: order.index(run.commit or ""))
    return runs


def _series(runs: list[Run]) -> list[Series]:
    found: dict[tuple[Case, Kind, str], Series] = {}
    for position, run in enumerate(runs):
        for case, samples in run.cases.items():
            for kind, measure, values in _measures(samples):
                series = found.setdefault((case, kind, measure), Series(case, kind, measure))
                shared = samples.data if kind == "accuracy" else samples.data | samples.setup
                line = series.lines.setdefault(json.dumps(shared, sort_keys=True), Line())
                # Copies of one measurement would pass for a level without noise, and the next for a step.
                if not (samples.cached and kind != "accuracy" and values in line.samples.values()):
                    line.samples[position] = values
    for series in found.values():
        for line in series.lines.values():
            line.steps = list(_steps(series, line, runs[max(line.samples)]))
    return list(found.values())


def _measures(samples: Samples) -> Iterator[tuple[Kind, str, list[float]]]:
    if samples.failure:
        return
    for metric, scores in samples.scores.items():
        yield "accuracy", metric, [fmean(scores.values())]
    if TIME in samples.costs:
        yield "time", TIME, samples.costs[TIME]
    if MEMORY in samples.costs:
        yield "memory", MEMORY, samples.costs[MEMORY]


def _steps(series: Series, line: Line, latest: Run) -> Iterator[Step]:
    """The changes of level that the latest run's thresholds would act on."""
    positions, values = list(line.values), list(line.values.values())
    exact = series.kind == "accuracy" and latest.cases[series.case].reproducible
    moves = [at for at in range(1, len(values)) if values[at] != values[at - 1]]
    bounds = [0, *(moves if exact else level_changes(values)), len(values)]
    for (first, start), (_, end) in itertools.pairwise(itertools.pairwise(bounds)):
        before, after = median(values[first:start]), median(values[start:end])
        rule = _rule(series, before, latest)
        if exact or min(start - first, end - start) > 1:
            change = Change(*[after - before] * 3)
        else:
            # One run makes no level, so it must stand out as it would have to in `compare`.
            base, new = line.samples[positions[start - 1]], line.samples[positions[start]]
            noisy_score = series.kind == "accuracy"
            change = score_change(base, new, rule) if noisy_score else cost_change(base, new, rule, False)
        if (verdict := change.verdict(rule)) in ("improved", "regressed"):
            yield Step(positions[start], before, after, verdict)


def _rule(series: Series, before: float, latest: Run) -> Rule:
    thresholds = latest.thresholds.for_case(*series.case)
    if series.kind == "accuracy":
        return score_rule(thresholds, series.measure, before, latest.metrics.get(series.measure, False))
    return cost_rule(thresholds, series.measure, before)
