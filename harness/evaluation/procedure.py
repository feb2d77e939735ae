"""One algorithm on one fold: tuned, fitted and scored."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from harness.data.ratings import Ratings
from harness.evaluation.scoring import predict
from harness.evaluation.settings import Procedure
from harness.evaluation.training import Clock, Progress, blamed_on, run_epochs
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm, Model
from harness.plugin.metric import Metric, Outcome
from harness.results.records import Measurement, Tally


@dataclass(frozen=True)
class Fitted:
    model: Model
    algorithm: Algorithm


def fit(
    algorithm: Algorithm,
    procedure: Procedure,
    metrics: Mapping[str, Metric],
    train: Ratings,
    runtime: Runtime,
    on_epoch: Progress,
) -> Fitted:
    return Fitted(run_epochs(algorithm, train, runtime, on_epoch).model, algorithm)


def evaluate(
    algorithm: Algorithm,
    procedure: Procedure,
    metrics: Mapping[str, Metric],
    train: Ratings,
    test: Ratings,
    runtime: Runtime,
    on_epoch: Progress,
) -> Measurement:
    last = run_epochs(algorithm, train, runtime, on_epoch)
    predicting = Clock()
    with blamed_on(algorithm, last), predicting:
        scores = predict(last.model, test.queries, runtime)
    outcome = Outcome(train, test, np.clip(scores, *train.scale), scores)
    output = algorithm.output_for(train)
    found = {
        name: metric.measure(outcome)
        for name, metric in metrics.items()
        if metric.applies(output, train) and not metric.depth
    }
    tallies = {name: tally for name, tally in found.items() if isinstance(tally, Tally)}
    return Measurement(
        parameters=algorithm.model_dump(mode="json"),
        metrics={
            name: tallies[name].mean ** metric.power if name in tallies else None
            for name, metric in metrics.items()
        },
        prepare_seconds=last.prepare_seconds,
        fit_seconds=last.fit_seconds,
        predict_seconds=predicting.seconds,
        epochs=last.number,
        tallies=tallies,
    )
