"""One algorithm on one fold: tuned, fitted and scored."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from harness.data.ratings import Ratings
from harness.evaluation.curves import Curve
from harness.evaluation.judge import Judge
from harness.evaluation.segments import segments_of
from harness.evaluation.settings import Procedure
from harness.evaluation.training import Clock, Epoch, Progress, blamed_on, run_epochs
from harness.evaluation.tuning import Search, check_space, explore
from harness.evaluation.validation import Criterion, Validator, applicable, validation_folds
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm, Model
from harness.plugin.metric import Metric
from harness.results.records import Measurement, TuningRecord

# Up to here, cross-validation cuts its folds once. Beyond, it holds one at a time and cuts them again.
_MOST_ROWS_KEPT = 20_000_000


@dataclass(frozen=True)
class Plan:
    """What was chosen on validation rows, before the fit on all the training rows."""

    algorithm: Algorithm
    tuning: TuningRecord | None
    #: The epoch that early stopping chose.
    stop_at: int | None
    tune_seconds: float | None


@dataclass(frozen=True)
class Fitted:
    model: Model
    #: With the parameters that tuning chose.
    algorithm: Algorithm
    tuning: TuningRecord | None
    epochs: int


def fit(
    algorithm: Algorithm,
    procedure: Procedure,
    metrics: Mapping[str, Metric],
    train: Ratings,
    runtime: Runtime,
    on_epoch: Progress,
) -> Fitted:
    """The model that `evaluate` would score. Raises ModelError if training diverges."""
    plan = _plan(algorithm, procedure, metrics, train, runtime, on_epoch)
    last = run_epochs(plan.algorithm, train, runtime, on_epoch, lambda epoch: epoch.number == plan.stop_at)
    return Fitted(last.model, plan.algorithm, plan.tuning, last.number)


def evaluate(
    algorithm: Algorithm,
    procedure: Procedure,
    metrics: Mapping[str, Metric],
    train: Ratings,
    test: Ratings,
    runtime: Runtime,
    on_epoch: Progress,
) -> Measurement:
    """Fits on `train` and scores on `test`. Raises ModelError for divergence, NaN or a wrong shape."""
    plan = _plan(algorithm, procedure, metrics, train, runtime, on_epoch)
    algorithm = plan.algorithm
    usable = applicable(metrics, algorithm, train)
    judge = Judge(train, test, usable, algorithm.output_for(train), procedure.ranking, runtime)
    curve = Curve(judge, procedure.curves, plan.stop_at or getattr(algorithm, "n_epochs", None))

    def watch(epoch: Epoch) -> bool:
        curve.add(epoch)
        return epoch.number == plan.stop_at

    last = run_epochs(algorithm, train, runtime, on_epoch, watch)
    with blamed_on(algorithm, last):
        verdict = judge.verdict(last.model)
        curve.finish(last, verdict)
    return Measurement(
        parameters=algorithm.model_dump(mode="json"),
        metrics=dict.fromkeys(metrics) | verdict.values,
        tune_seconds=plan.tune_seconds,
        prepare_seconds=last.prepare_seconds,
        fit_seconds=last.fit_seconds,
        # A model that puts work off until its first prediction may have done it for the curve.
        predict_seconds=max(verdict.seconds, curve.latest_seconds),
        epochs=last.number,
        curve_metric=curve.metric,
        curve=curve.points,
        tuning=plan.tuning,
        segments=segments_of(verdict, usable),
        tallies=verdict.tallies,
    )


def _plan(
    algorithm: Algorithm,
    procedure: Procedure,
    metrics: Mapping[str, Metric],
    train: Ratings,
    runtime: Runtime,
    on_epoch: Progress,
) -> Plan:
    tuning, stopping = procedure.tuning, procedure.early_stopping
    if not procedure.tune and stopping is None:
        return Plan(algorithm, None, None, None)
    check_space(algorithm, procedure.tune)

    def validators(criterion: Criterion, share: float, n_folds: int | None = None) -> Iterator[Validator]:
        for rows, held_out in validation_folds(train, share, n_folds, procedure.by_time, runtime):
            yield Validator(rows, held_out, criterion, procedure, runtime, on_epoch)

    def tuned() -> tuple[Algorithm, TuningRecord]:
        criterion = Criterion.of(tuning.metric, metrics, algorithm, train)
        keep = tuning.folds is None or tuning.folds * len(train) <= _MOST_ROWS_KEPT
        kept = list(validators(criterion, tuning.validation, tuning.folds)) if keep else []

        def folds() -> Iterable[Validator]:
            return kept or validators(criterion, tuning.validation, tuning.folds)

        search = Search(algorithm, criterion, folds)
        explore(search, algorithm, procedure.tune, tuning.trials, runtime.seed)
        return search.result()

    clock, record, stop_at = Clock(), None, None
    with clock:
        if procedure.tune:
            algorithm, record = tuned()
        if stopping is not None:
            [validator] = validators(
                Criterion.of(stopping.metric, metrics, algorithm, train), stopping.validation
            )
            stop_at = validator.best(algorithm).epoch
    return Plan(algorithm, record, stop_at, clock.seconds)
