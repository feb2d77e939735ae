"""A suite's data loaded, every pairing checked, and the trials listed."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from harness.data.loaded import Data
from harness.data.profile import profile
from harness.errors import InputError
from harness.evaluation import planning
from harness.evaluation.folds import masks_of
from harness.evaluation.validation import applicable
from harness.execution.loading import blamed_on, data_fingerprint, load_dataset
from harness.execution.task import FoldKey, Recipe, Task, digest_of
from harness.execution.workspace import Workspace
from harness.native import Runtime
from harness.results.records import DatasetRecord, Trial
from harness.suite.load import with_default_metrics
from harness.suite.resolved import ChosenAlgorithm, ChosenSplit, Suite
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
            fingerprint=data_fingerprint(data),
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
            with blamed_on(split):
                for number, fold in enumerate(masks_of(split.plugin, data, runtime)):
                    key = FoldKey(
                        data=record.fingerprint,
                        split=Recipe.of(split),
                        number=number,
                        seed=runtime.seed,
                        masks=digest_of(fold),
                    )
                    cases.append((dataset.label, split, key, algorithms))
                    n_trials += sum(algorithm.repeats for algorithm in algorithms)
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


def _refusals(
    suite: Suite, data: Data, dataset: str, split: ChosenSplit, algorithms: list[ChosenAlgorithm]
) -> list[str]:
    reasons: list[tuple[ChosenSplit | ChosenAlgorithm, str | None]] = []
    with blamed_on(split):
        reasons.append((split, split.plugin.refusal(data)))
    rows = data.ratings
    offered = with_default_metrics(suite, [rows.catalog.feedback]).metrics
    # With one value throughout there is no error to measure, and only lists can be judged.
    uniform = rows.values.min() == rows.values.max()
    scored = False
    for algorithm in algorithms:
        metrics = {each.label: each.plugin for each in algorithm.measured_by(offered)}
        with blamed_on(algorithm):
            scored |= any(
                each.depth or not uniform for each in applicable(metrics, algorithm.plugin, rows).values()
            )
            reason = algorithm.plugin.refusal(rows)
            reasons.append(
                (algorithm, reason or planning.refusal(algorithm.plugin, algorithm.procedure, metrics, rows))
            )
    if not scored and not any(reason for _, reason in reasons):
        cause = (
            f"every value is {rows.values[0]:g}" if uniform else f"its feedback is {rows.catalog.feedback}"
        )
        advice = "Choose metrics that suit these algorithms, such as ndcg@10, or set `feedback`."
        return [
            f"{split.location}: no metric applies to any algorithm on '{dataset}', where {cause}. {advice}"
        ]
    return [
        f"{chosen.location}: '{chosen.label}' cannot run on '{dataset}': {reason.rstrip('.')}."
        for chosen, reason in reasons
        if reason
    ]


def _tasks(
    suite: Suite,
    threads: int,
    dataset: str,
    split: ChosenSplit,
    fold: FoldKey,
    algorithms: list[ChosenAlgorithm],
) -> Iterator[Task]:
    for repeat in range(max(algorithm.repeats for algorithm in algorithms)):
        for algorithm in (each for each in algorithms if repeat < each.repeats):
            yield Task(
                fold=fold,
                algorithm=Recipe.of(algorithm),
                procedure=algorithm.procedure.model_copy(update={"by_time": "times" in split.plugin.needs}),
                metrics={each.label: Recipe.of(each) for each in algorithm.measured_by(suite.metrics)},
                limits=suite.settings.limits,
                plugin_files=tuple(suite.settings.plugins),
                blank=Trial(
                    dataset=dataset,
                    split=split.label,
                    fold=fold.number,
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
