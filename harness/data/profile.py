"""The counts and distributions that describe a data set."""

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.loaded import Data
from harness.data.ratings import SECOND

_MOST_BARS = 40
_ROWS_PER_PASS = 1 << 16


def profile(data: Data) -> dict[str, Any]:
    """Plain JSON values. `users` and `items` count those that have a rating."""
    rows = data.ratings
    low, high = rows.values.min(), rows.values.max()
    per_user, per_item = (counts[counts > 0] for counts in (rows.user_counts, rows.item_counts))
    return {
        "feedback": rows.catalog.feedback,
        "ratings": len(rows),
        "users": len(per_user),
        "items": len(per_item),
        "mean": rows.mean,
        "min": _as_typed(low),
        "max": _as_typed(high),
        "first_time": None if rows.times is None else iso_time(rows.times.min()),
        "last_time": None if rows.times is None else iso_time(rows.times.max()),
        "duplicates": data.duplicates,
        "skipped": data.skipped,
        "notes": list(data.notes),
        "value_counts": _value_counts(rows.values, float(low), float(high)),
        "user_activity": _percentiles(per_user),
        "item_popularity": _percentiles(per_item),
    }


def iso_time(time: int) -> str:
    moment = np.datetime64(int(time), "us")
    return str(np.datetime_as_string(moment, "us" if time % SECOND else "s", "UTC"))


def _as_typed(value: np.float32) -> float:
    """0.05, rather than the 0.05000000074505806 that float32 holds."""
    return float(str(value))


def _percentiles(counts: NDArray[np.int64]) -> list[int]:
    return np.percentile(counts, np.arange(101), method="nearest").astype(int).tolist()


def _value_counts(values: NDArray[np.float32], low: float, high: float) -> list[tuple[float, int]]:
    tally: Counter[np.float32] = Counter()
    for start in range(0, len(values), _ROWS_PER_PASS):
        distinct, counts = np.unique(values[start : start + _ROWS_PER_PASS], return_counts=True)
        if len(distinct) <= _MOST_BARS:
            tally.update(dict(zip(distinct, counts.tolist(), strict=True)))
        if max(len(distinct), len(tally)) > _MOST_BARS:
            counts, edges = np.histogram(values, _MOST_BARS, (np.float64(low), np.float64(high)))
            return list(zip(((edges[:-1] + edges[1:]) / 2).tolist(), counts.tolist(), strict=True))
    return [(_as_typed(value), count) for value, count in sorted(tally.items())]
