"""The same metrics on kinds of test rows, to show what a mean hides."""

from collections.abc import Iterator, Mapping
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from harness.evaluation.judge import Verdict, measure
from harness.native import group_by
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
    for kind, labels, numbers in _kinds(outcome, user_bands):
        if not of_rows and kind != "user activity":
            break
        starts, (rows,) = group_by(
            numbers, len(labels), [np.arange(len(numbers), dtype=np.int32)], outcome.runtime
        )
        for number in np.flatnonzero(np.diff(starts)):
            chosen = rows[starts[number] : starts[number + 1]]
            values = verdict.values if len(chosen) == len(rows) else measure(of_rows, outcome.take(chosen))[0]
            found = {name: value for name in of_rows if (value := values[name]) is not None}
            if kind == "user activity":
                members = user_bands == number
                for name, tally in of_users.items():
                    if (part := Tally(tally.sums[members], tally.counts[members])).counts.any():
                        found[name] = part.mean ** metrics[name].power
            if found:
                segments.append(Segment(by=kind, label=labels[number], rows=len(chosen), metrics=found))
    return segments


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
