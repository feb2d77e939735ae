"""The same metrics on kinds of test rows, to show what a mean hides."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from harness.evaluation.judge import Verdict, measure
from harness.native import Runtime, group_by
from harness.plugin.metric import Metric, Outcome
from harness.results.records import Segment, Tally

Kind = Literal["user activity", "item popularity", "cold or warm"]

# Fixed, not quantiles, so that a band means the same in every fold and data set.
_BAND_STARTS = (0, 1, 3, 10, 30, 100, 300, 1000, 3000, 10_000)
_BANDS = (
    "0",
    *(f"{start:,}–{stop - 1:,}" for start, stop in pairwise(_BAND_STARTS[1:])),
    f"{_BAND_STARTS[-1]:,}+",
)
_TEMPERATURES = ("warm", "cold user", "cold item", "cold user and item")


def segments_of(verdict: Verdict, metrics: Mapping[str, Metric]) -> list[Segment]:
    """Metrics of single rows are broken down every way. Those of a user's top k, only by user activity."""
    outcome = verdict.outcome
    if not outcome.train.catalog.has_ids:
        return []
    of_rows = {
        name: metric for name, metric in metrics.items() if not (metric.depth or getattr(metric, "k", None))
    }
    of_users = {name: tally for name, tally in verdict.tallies.items() if name not in of_rows}
    user_bands = _bands(outcome.train.user_counts)
    segments = []
    for kind, labels, row_kinds in _kinds(outcome, user_bands):
        for number, rows in _groups(row_kinds, len(labels), outcome.runtime):
            values = measure(of_rows, outcome.take(rows))[0] if of_rows else {}
            if kind == "user activity":
                members = user_bands == number
                values |= {name: _among(members, tally, metrics[name]) for name, tally in of_users.items()}
            if found := {name: value for name, value in values.items() if value is not None}:
                segments.append(Segment(by=kind, label=labels[number], rows=len(rows), metrics=found))
    return segments


def _among(users: NDArray[np.bool_], tally: Tally, metric: Metric) -> float | None:
    part = Tally(tally.sums[users], tally.counts[users])
    return part.mean**metric.power if part.counts.any() else None


def _groups(keys: NDArray[np.int32], n_keys: int, runtime: Runtime) -> list[tuple[int, NDArray[np.int32]]]:
    """Each key that occurs, with its rows."""
    starts, (rows,) = group_by(keys, n_keys, [np.arange(len(keys), dtype=np.int32)], runtime)
    return [(key, part) for key, part in enumerate(np.split(rows, starts[1:-1])) if len(part)]


def _bands(counts: NDArray[np.int64]) -> NDArray[np.int32]:
    return np.digitize(counts, _BAND_STARTS[1:]).astype(np.int32)


def _kinds(
    outcome: Outcome, user_bands: NDArray[np.int32]
) -> Iterator[tuple[Kind, tuple[str, ...], NDArray[np.int32]]]:
    """Each way to sort the test rows: its labels, and each row's position among them."""
    by_user = user_bands[outcome.test.users]
    yield "user activity", _BANDS, by_user
    by_item = _bands(outcome.train.item_counts)[outcome.test.items]
    yield "item popularity", _BANDS, by_item
    yield "cold or warm", _TEMPERATURES, (by_user == 0) + np.int32(2) * (by_item == 0)
