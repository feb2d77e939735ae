"""Finds the runs at which a noisy series moves to a new level and stays there."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

#: What a step must explain, in units of the noise's variance times the logarithm of the series' length.
_PENALTY = 8.0
#: The median distance between two draws from a standard normal.
_TYPICAL_GAP = 0.954
#: Fewer runs say too little about their noise, so they are assumed to have `_USUAL_NOISE` at most.
_ENOUGH_RUNS = 5
_USUAL_NOISE = 0.05
_LEAST_NOISE = 1e-4


def level_changes(values: Sequence[float]) -> list[int]:
    """The positions at which a new level starts, by penalised least squares on the logarithms."""
    if len(values) < 2:
        return []
    series = np.log(np.maximum(np.abs(values), 1e-12))
    noise = float(np.median(np.abs(np.diff(series)))) / _TYPICAL_GAP
    if len(series) < _ENOUGH_RUNS:
        noise = min(noise, _USUAL_NOISE)
    # A median of three removes a spike of one run, and leaves a step where it is.
    series[1:-1] = np.median([series[:-2], series[1:-1], series[2:]], axis=0)
    return _partition(series, _PENALTY * max(noise, _LEAST_NOISE) ** 2 * math.log(len(series) + 1))


def _partition(series: NDArray[np.float64], penalty: float) -> list[int]:
    centred = series - series.mean()
    sums, squares = (np.concatenate([[0], np.cumsum(terms)]) for terms in (centred, centred**2))
    # The least cost of the first n values, and where their last level then starts.
    cost, last_start = np.zeros(len(series) + 1), [0]
    for end in range(1, len(series) + 1):
        lengths = end - np.arange(end)
        options = cost[:end] + squares[end] - squares[:end] - (sums[end] - sums[:end]) ** 2 / lengths
        last_start.append(int(options.argmin()))
        cost[end] = options.min() + penalty
    starts, end = [], len(series)
    while end := last_start[end]:
        starts.append(end)
    return starts[::-1]
