"""Arguments of the Python interface, as people pass them, checked and put in one form."""

from collections.abc import Mapping
from copy import copy
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.data import reading
from harness.data.ratings import Feedback, Ratings, check_values
from harness.errors import InputError
from harness.execution.system import usable_cores
from harness.native import Runtime
from harness.suite.document import Document
from harness.suite.problems import Problems

MOST_THREADS = 1024


def ratings_from(source: Any, options: Mapping[str, Any], feedback: Feedback | None = None) -> Ratings:
    """`feedback` is what the values must be, if that is known."""
    if not isinstance(source, Ratings):
        if "test" in options:
            raise InputError("`test` is for a suite's data set. Here its rows would be trained on.")
        problems = Problems(Document({}, "harness.load"), Path.cwd())
        checked = problems.validate(reading.ReadOptions, {"feedback": feedback, **options}, ())
        problems.raise_any()
        data = reading.read(source, checked)
        # A copy, since a cycle would keep all the rows in memory until a collection.
        ratings = copy(data.ratings)
        object.__setattr__(ratings, "origin", data)
        return ratings
    if options:
        raise InputError(f"these ratings are read already, so `{next(iter(options))}` cannot apply.")
    if feedback not in (None, source.catalog.feedback):
        raise InputError(
            f"the model was trained on {feedback} values, and these are {source.catalog.feedback}."
        )
    if source.origin is None:
        check_values(source)
    return source


def whole_number(name: str, value: Any, least: int) -> int:
    if not isinstance(value, Real) or value < least or value % 1 != 0:
        raise InputError(f"{name} must be a whole number of {least} or more, not {value!r}.")
    return int(value)  # type: ignore[call-overload]


def thread_count(threads: Any) -> int | None:
    if threads is not None and (threads := whole_number("threads", threads, 1)) > MOST_THREADS:
        raise InputError(f"threads must be at most {MOST_THREADS:,}, not {threads:,}.")
    return threads


def runtime_of(seed: int, threads: int | None) -> Runtime:
    return Runtime(whole_number("seed", seed, 0), thread_count(threads) or len(usable_cores()))


def column_of(name: str, values: Any) -> Any:
    """A flat sequence, from a lone value, any iterable, or a table of one column."""
    if not pd.api.types.is_list_like(values):
        return [values.item() if isinstance(values, np.ndarray) else values]
    if not hasattr(values, "shape"):
        values = list(values)
        if not (values and pd.api.types.is_list_like(values[0])):
            return values
        values = np.array(values, object)
    if len(values.shape) == 1:
        return values
    if values.shape[1:] != (1,):
        raise InputError(f"{name} must be one column, not an array of shape {values.shape}.")
    return values.iloc[:, 0] if isinstance(values, pd.DataFrame) else values[:, 0]


def table_of(context: Any) -> pd.DataFrame:
    """From a DataFrame, a list of rows, or a dict in which a lone value goes with every row."""
    is_row = isinstance(context, Mapping | pd.Series) and not any(
        map(pd.api.types.is_list_like, dict(context).values())
    )
    try:
        return pd.DataFrame([context] if is_row else context)
    except ValueError as error:
        raise InputError(
            f"context must be a DataFrame, a dict of columns or a list of rows: {error}"
        ) from None
