"""The training loop: the fit clock, progress, the tolerance and the check for divergence."""

import math
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from time import perf_counter

from harness.data.ratings import Ratings
from harness.errors import ModelError
from harness.evaluation.scoring import Runaway
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm, IterativeAlgorithm, Model

#: Told the number of each epoch as it ends, in every fit. Each fit counts from 1.
Progress = Callable[[int], None]

# A mean loss this many times the largest squared rating comes only from weights that have blown up.
_RUNAWAY_LOSS = 1e9


class Clock:
    """Adds up the time spent inside `with clock:`."""

    #: The gate's workers replace this with a clock that stops while other programs hold the core.
    now: Callable[[], float] = perf_counter

    def __init__(self) -> None:
        self.seconds = 0.0

    def __enter__(self) -> None:
        self._started = Clock.now()

    def __exit__(self, *error: object) -> None:
        self.seconds += Clock.now() - self._started


@dataclass(frozen=True)
class Epoch:
    number: int
    model: Model
    loss: float | None
    #: The clocks so far.
    prepare_seconds: float
    fit_seconds: float


def run_epochs(
    algorithm: Algorithm,
    train: Ratings,
    runtime: Runtime,
    on_epoch: Progress,
    stop: Callable[[Epoch], bool] = lambda epoch: False,
) -> Epoch:
    """Trains until the algorithm ends, its loss settles or `stop` says so, and returns the last epoch."""
    tolerance = algorithm.tolerance if isinstance(algorithm, IterativeAlgorithm) else 0
    runaway = _RUNAWAY_LOSS * max(1, *map(abs, train.scale)) ** 2
    # A fresh object has nothing cached, so each fit pays for the counts and means that it uses.
    rows = replace(train)
    preparing, fitting = Clock(), Clock()
    with preparing:
        prepared = algorithm.prepare(rows, runtime)
    models = _models(algorithm, prepared, runtime)
    last: Epoch | None = None
    while True:
        with fitting:
            model = next(models, None)
        if model is None:
            break
        number, previous = (1, None) if last is None else (last.number + 1, last.loss)
        loss = None if model.loss is None else float(model.loss)
        if loss is not None and (not math.isfinite(loss) or loss > runaway):
            raise _divergence(algorithm, f"in epoch {number}", f"the loss is {loss:.3g}")
        last = Epoch(number, model, loss, preparing.seconds, fitting.seconds)
        on_epoch(number)
        settled = (
            loss is not None and previous is not None and abs(loss - previous) < tolerance * abs(previous)
        )
        with blamed_on(algorithm, last):
            if stop(last) or settled:
                break
    with fitting:
        models.close()
    if last is None:
        raise ModelError(f"{type(algorithm).__name__}.epochs yielded no model")
    return replace(last, fit_seconds=fitting.seconds)


def _models(algorithm: Algorithm, prepared: object, runtime: Runtime) -> Generator[Model, None, None]:
    source = f"{type(algorithm).__name__}.epochs"
    models = algorithm.epochs(prepared, runtime)
    if not isinstance(models, Iterable):
        raise ModelError(f"{source} must yield its models, but it returned {type(models).__name__}")
    for model in models:
        if not isinstance(model, Model):
            raise ModelError(f"{source} must yield a harness.Model, not {type(model).__name__}")
        yield model


@contextmanager
def blamed_on(algorithm: Algorithm, epoch: Epoch) -> Iterator[None]:
    """Reports runaway answers as divergence, with the epoch whose model gave them."""
    try:
        yield
    except Runaway as error:
        raise _divergence(algorithm, f"by epoch {epoch.number}", str(error)) from None


def _divergence(algorithm: Algorithm, when: str, sign: str) -> ModelError:
    advice = " Try a lower learning_rate." if "learning_rate" in type(algorithm).model_fields else ""
    return ModelError(f"training diverged {when}: {sign}.{advice}")
