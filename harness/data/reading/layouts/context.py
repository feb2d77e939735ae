"""Tells columns of context from other extra columns, where the settings name none.

Taking a column as context keeps every row of a repeated pair and shows the column to models. Done wrongly,
that puts a pair on both sides of a split, or gives the rating away. So the bar is high.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.ratings import Ratings
from harness.data.reading.cells.arrays import as_text
from harness.data.reading.cells.features import to_features
from harness.data.reading.layouts.roles import Roles
from harness.data.reading.names import is_row_number
from harness.data.reading.options import ReadOptions
from harness.data.reading.table import Table
from harness.data.repeats import superseded
from harness.native import Runtime

_MOST_VALUES = 30
_FEWEST_ROWS_PER_VALUE = 5
_FEWEST_REPEATS = 0.2
_MOST_REPEATS_LEFT = 0.1
_MOST_VARIANCE_EXPLAINED = 0.25


def possible_context(table: Table, roles: Roles) -> list[int]:
    """With times, a repeated pair is a change of mind, and with no rating, another click."""
    if roles.rating is None or roles.time is not None:
        return []
    few_values = [n for n in roles.unused if len(set(table.head[n])) <= _MOST_VALUES]
    return [n for n in few_values if not is_row_number(table.names[n])]


def evident_context(
    rows: Ratings, columns: Mapping[str, Any], options: ReadOptions, runtime: Runtime
) -> list[str]:
    """The columns that explain why many pairs were rated several times, and differently."""
    means = rows.values.copy()
    repeats = superseded(rows, "mean", runtime, means).sum()
    pairs_that_vary = np.count_nonzero(means != rows.values)
    if repeats < _FEWEST_REPEATS * len(rows) or pairs_that_vary < _FEWEST_REPEATS * min(
        repeats, len(rows) - repeats
    ):
        return []
    columns = {name: array for name, array in columns.items() if _is_circumstance(as_text(array), rows)}
    if not columns:
        return []
    in_context = replace(rows, features=to_features(columns, "", options))
    return (
        list(columns)
        if superseded(in_context, "latest", runtime).sum() <= _MOST_REPEATS_LEFT * repeats
        else []
    )


def _is_circumstance(text: Any, rows: Ratings) -> bool:
    encoded = pc.dictionary_encode(text)
    codes = encoded.indices.to_numpy()
    if len(encoded.dictionary) > min(_MOST_VALUES, len(rows) / _FEWEST_ROWS_PER_VALUE):
        return False
    if _follows(rows.users, rows.n_users, codes) or _follows(rows.items, rows.n_items, codes):
        return False
    counts = np.bincount(codes)
    means = np.bincount(codes, rows.values) / counts
    return float(counts @ (means - rows.mean) ** 2) < _MOST_VARIANCE_EXPLAINED * len(rows) * rows.spread**2


def _follows(keys: NDArray[np.int32], n_keys: int, codes: NDArray[np.int32]) -> bool:
    """Whether each user, or each item, always has the same code."""
    usual = np.zeros(n_keys, np.int32)
    usual[keys] = codes
    return bool((usual[keys] == codes).all())
