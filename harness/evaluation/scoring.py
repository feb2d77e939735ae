"""A model's answers, checked before anything is made of them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.ratings import Queries, Ratings
from harness.errors import ModelError
from harness.native import Runtime
from harness.plugin.algorithm import Model

_ROWS_PER_TASK = 1 << 15


class Runaway(ModelError):
    """A model gave NaN, an infinity or an absurd number. Whoever knows the epoch reports divergence."""


def predict(model: Model, queries: Queries, runtime: Runtime) -> NDArray[np.float64]:
    """One finite, unclipped number per query. Raises ModelError if the model gives anything else."""
    queries = without_answers(queries)
    predictions, source = np.empty(len(queries)), f"{type(model).__name__}.predict"

    def answer(part: Queries) -> NDArray[Any]:
        return checked(model.predict(part), (len(part),), source)

    def fill(run: slice) -> None:
        predictions[run] = answer(queries.take(run))

    if model.thread_safe and len(predictions) > _ROWS_PER_TASK:
        runtime.map_slices(fill, len(predictions), _ROWS_PER_TASK)
    elif len(predictions):
        predictions[:] = answer(queries)
    return predictions


def without_answers(queries: Queries) -> Queries:
    """A Ratings passes for a Queries, and no model may be shown one."""
    return queries.queries if isinstance(queries, Ratings) else queries


def checked(answer: object, shape: tuple[int, ...], source: str) -> NDArray[Any]:
    """`answer` as an array of this shape, with only finite numbers."""
    numbers = np.asarray(answer)
    if numbers.dtype.kind not in "biuf":
        given = f"an array of {answer.dtype}" if isinstance(answer, np.ndarray) else type(answer).__name__
        raise ModelError(f"{source} must return an array of numbers, not {given}")
    if numbers.shape != shape:
        raise ModelError(f"{source} returned an array of shape {numbers.shape}, not {shape}")
    if not (finite := np.isfinite(numbers)).all():
        raise Runaway(f"{source} returned {'NaN' if np.isnan(numbers[~finite][0]) else 'an infinity'}")
    return numbers
