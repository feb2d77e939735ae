"""A model's answers, checked before anything is made of them."""

from collections.abc import Callable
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
    predictions = np.empty(len(queries))

    def answer(run: slice) -> None:
        part = queries if run == slice(0, len(queries)) else queries.take(run)
        predictions[run] = checked(model.predict(part), (len(part),), f"{type(model).__name__}.predict")

    in_runs(model, answer, len(queries), _ROWS_PER_TASK if model.thread_safe else len(queries), runtime)
    return predictions


def without_answers(queries: Queries) -> Queries:
    """A Ratings passes for a Queries, and no model may be shown one."""
    return queries.queries if isinstance(queries, Ratings) else queries


def in_runs(model: Model, work: Callable[[slice], None], length: int, size: int, runtime: Runtime) -> None:
    """`work` on each run of `size` positions, on several threads if the model allows it."""
    (runtime if model.thread_safe else Runtime(runtime.seed)).map_slices(work, length, max(size, 1))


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
