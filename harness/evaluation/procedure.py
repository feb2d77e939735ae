"""One algorithm on one fold: tuned, fitted and scored."""

from collections.abc import Mapping
from dataclasses import dataclass

from harness.data.ratings import Ratings
from harness.evaluation.curves import Curve
from harness.evaluation.judge import Judge
from harness.evaluation.planning import make_plan
from harness.evaluation.scoring import predict
from harness.evaluation.segments import segments_of
from harness.evaluation.settings import Procedure
from harness.evaluation.training import Epoch, Progress, blamed_on, run_epochs
from harness.evaluation.validation import applicable
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm, Model
from harness.plugin.metric import Metric
from harness.results.records import Measurement, TuningRecord

_ROWS_TO_CHECK = 1000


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
    plan = make_plan(algorithm, procedure, metrics, train, runtime, on_epoch)
    last = run_epochs(plan.algorithm, train, runtime, on_epoch, lambda epoch: epoch.number == plan.stop_at)
    # Not every model reports a loss, and one that has diverged must not be handed over.
    with blamed_on(plan.algorithm, last):
        predict(last.model, train.queries.take(slice(None, None, 1 + len(train) // _ROWS_TO_CHECK)), runtime)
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
    plan = make_plan(algorithm, procedure, metrics, train, runtime, on_epoch)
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
        tune_seconds=plan.seconds,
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
