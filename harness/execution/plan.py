"""A suite's data loaded, every pairing checked, and the trials listed."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from harness.data.loaded import Data
from harness.data.mapped import fingerprint
from harness.data.profile import profile
from harness.errors import InputError
from harness.evaluation import planning
from harness.execution.task import FoldKey, Recipe, Task
from harness.execution.workspace import Workspace
from harness.native import Runtime
from harness.plugin.faults import described
from harness.results.records import DatasetRecord, Trial
from harness.suite.load import with_default_metrics
from harness.suite.resolved import Chosen, ChosenAlgorithm, ChosenDataset, ChosenSplit, Suite
from harness.suite.schema import MOST_TRIALS


@dataclass(frozen=True)
class Plan:
    #: With its default metrics filled in.
    suite: Suite
    datasets: list[DatasetRecord]
    #: Fold by fold, so that each fold is cut once.
    tasks: list[Task]


def make_plan(
    suite: Suite,
    workspace: Workspace,
    threads: int,
    on_loaded: Callable[[DatasetRecord], None] = lambda record: None,
) -> Plan:
    """Loads each data set into the workspace. Raises InputError if some pairing cannot run."""
    runtime = Runtime(suite.settings.seed, threads)
    records, feedbacks, refusals, cases = [], [], [], []
    n_trials = 0
    for dataset in suite.datasets:
        data = load_dataset(dataset, runtime)
        record = DatasetRecord(
            name=dataset.label,
            use=dataset.registered.name,
            synthetic=dataset.plugin.synthetic,
            fingerprint=fingerprint((data.ratings, data.given, data.history, data.repeat_policy)),
            **profile(data),
        )
        on_loaded(record)
        records.append(record)
        feedbacks.append(data.ratings.catalog.feedback)
        for split in suite.splits:
            algorithms = [row for row in suite.algorithms if row.runs_on(dataset.label, split.label)]
            if not algorithms or not split.runs_on(dataset.label):
                continue
            refusals += _refusals(suite, data, dataset.label, split, algorithms)
            if refusals:
                continue
            with _blamed_on(split):
                for number, _ in enumerate(split.plugin.folds(data, runtime)):
                    cases.append((record, split, number, algorithms))
                    n_trials += len(algorithms) * suite.settings.repeats
                    if n_trials > MOST_TRIALS:
                        raise InputError(f"a suite may have at most {MOST_TRIALS:,} trials.")
        workspace.add_data(record.fingerprint, data)
        del data
    if refusals:
        raise InputError("\n".join(dict.fromkeys(refusals)))
    for algorithm in suite.algorithms:
        if not any(algorithm in algorithms for *_, algorithms in cases):
            raise InputError(
                f"{algorithm.location}: no fold of any data set is left for '{algorithm.label}'."
            )
    suite = with_default_metrics(suite, feedbacks)
    return Plan(suite, records, [task for case in cases for task in _tasks(suite, threads, *case)])


def load_dataset(dataset: ChosenDataset, runtime: Runtime) -> Data:
    with _blamed_on(dataset):
        data = dataset.loaded or dataset.plugin.load(runtime)
        if not isinstance(data, Data):
            raise InputError(f"`load` must return a harness.Data, not a {type(data).__name__}.")
        if not len(data.ratings):
            raise InputError("it has no rows.")
        return dataset.filters.apply(data, runtime)


@contextmanager
def _blamed_on(chosen: Chosen[Any]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{chosen.location}: {chosen.label}: {error}") from error
    except Exception as error:
        raise InputError(f"{chosen.location}: {chosen.label} failed: {described(error)}") from error


def _refusals(
    suite: Suite, data: Data, dataset: str, split: ChosenSplit, algorithms: list[ChosenAlgorithm]
) -> list[str]:
    reasons: list[tuple[ChosenSplit | ChosenAlgorithm, str | None]] = []
    with _blamed_on(split):
        reasons.append((split, split.plugin.refusal(data)))
    rows = data.ratings
    offered = with_default_metrics(suite, [rows.catalog.feedback]).metrics
    for algorithm in algorithms:
        metrics = {each.label: each.plugin for each in algorithm.measured_by(offered)}
        with _blamed_on(algorithm):
            reason = algorithm.plugin.refusal(rows)
            reasons.append(
                (algorithm, reason or planning.refusal(algorithm.plugin, algorithm.procedure, metrics, rows))
            )
    return [
        f"{chosen.location}: '{chosen.label}' cannot run on '{dataset}': {reason.rstrip('.')}."
        for chosen, reason in reasons
        if reason
    ]


def _tasks(
    suite: Suite,
    threads: int,
    dataset: DatasetRecord,
    split: ChosenSplit,
    number: int,
    algorithms: list[ChosenAlgorithm],
) -> Iterator[Task]:
    fold = FoldKey(data=dataset.fingerprint, split=Recipe.of(split), number=number, seed=suite.settings.seed)
    for repeat in range(suite.settings.repeats):
        for algorithm in algorithms:
            yield Task(
                fold=fold,
                algorithm=Recipe.of(algorithm),
                procedure=algorithm.procedure.model_copy(update={"by_time": "times" in split.plugin.needs}),
                metrics={each.label: Recipe.of(each) for each in algorithm.measured_by(suite.metrics)},
                limits=suite.settings.limits,
                plugin_files=tuple(suite.settings.plugins),
                blank=Trial(
                    dataset=dataset.name,
                    split=split.label,
                    fold=number,
                    repeat=repeat,
                    algorithm=algorithm.label,
                    use=algorithm.registered.name,
                    parameters=algorithm.entry()["with"],
                    swept=algorithm.swept,
                    swept_from=algorithm.swept_from,
                    reproducible=algorithm.plugin.reproducible,
                    threads=threads,
                    train_rows=0,
                    test_rows=0,
                    cold_share=0,
                ),
            )
