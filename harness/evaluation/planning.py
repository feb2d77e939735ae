"""Tuning and early stopping: what is settled on validation rows before the fit on all training rows."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from harness.data.ratings import Ratings
from harness.errors import InputError
from harness.evaluation.settings import Procedure, Validation
from harness.evaluation.training import Clock, Progress
from harness.evaluation.tuning import Search, check_space
from harness.evaluation.validation import Criterion, Validator, validation_folds
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm
from harness.plugin.metric import Metric
from harness.results.records import TuningRecord

# Up to here, cross-validation cuts its folds once. Beyond, it holds one at a time and cuts them again.
_MOST_ROWS_KEPT = 20_000_000


@dataclass(frozen=True)
class Plan:
    #: With the parameters that tuning chose.
    algorithm: Algorithm
    tuning: TuningRecord | None = None
    #: The epoch that early stopping chose.
    stop_at: int | None = None
    seconds: float | None = None


def refusal(
    algorithm: Algorithm, procedure: Procedure, metrics: Mapping[str, Metric], rows: Ratings
) -> str | None:
    """Why the algorithm cannot be tuned or stopped so on such data, or None. Asked before a run starts."""
    try:
        check_space(algorithm, procedure.tune)
        for settings in (procedure.tuning if procedure.tune else None, procedure.early_stopping):
            if settings is not None:
                Criterion.of(settings.metric, metrics, algorithm, rows)
    except InputError as error:
        return str(error).removesuffix(".")
    return None


def make_plan(
    algorithm: Algorithm,
    procedure: Procedure,
    metrics: Mapping[str, Metric],
    train: Ratings,
    runtime: Runtime,
    on_epoch: Progress,
) -> Plan:
    tuning, stopping = procedure.tuning, procedure.early_stopping
    if not procedure.tune and stopping is None:
        return Plan(algorithm)
    check_space(algorithm, procedure.tune)

    def validators(settings: Validation, n_folds: int | None = None) -> Iterator[Validator]:
        criterion = Criterion.of(settings.metric, metrics, algorithm, train)
        for rows, held_out in validation_folds(
            train, settings.validation, n_folds, procedure.by_time, runtime
        ):
            yield Validator(rows, held_out, criterion, procedure, runtime, on_epoch)

    def tuned() -> tuple[Algorithm, TuningRecord]:
        fits_in_memory = tuning.folds is None or tuning.folds * len(train) <= _MOST_ROWS_KEPT
        kept = list(validators(tuning, tuning.folds)) if fits_in_memory else None
        criterion = Criterion.of(tuning.metric, metrics, algorithm, train)
        search = Search(algorithm, criterion, lambda: kept or validators(tuning, tuning.folds))
        return search.run(procedure.tune, tuning.trials, runtime.seed)

    clock, record, stop_at = Clock(), None, None
    with clock:
        if procedure.tune:
            algorithm, record = tuned()
        if stopping is not None:
            stop_at = next(validators(stopping)).best(algorithm).epoch
    return Plan(algorithm, record, stop_at, clock.seconds)
