"""A bias for each user in each period of time, shared by the ratings that the user gave in it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

import harness
from harness.data.columns import check_starts, freeze_columns
from harness_plugins.bayesian_fm import _sessions
from harness_plugins.bayesian_fm.layout import Layout, task_bounds
from harness_plugins.bayesian_fm.priors import draw_precision, new_seed

_SESSION_VARIANCE = 1 / 30
# Periods are worth a bias only if they cut the next longer ones into this many times as many sessions.
_LEAST_REFINEMENT = 1.02
_ROWS_PER_TASK = 1 << 16


@dataclass(frozen=True, eq=False)
class SessionBiases(harness.Stored):
    """User u's periods, rising, and their biases are at `starts[u]:starts[u + 1]`. Others have 0."""

    seconds: int
    starts: NDArray[np.int64]
    periods: NDArray[np.int64]
    biases: NDArray[np.float32]

    def __post_init__(self) -> None:
        freeze_columns(self, starts=np.int64, periods=np.int64)
        check_starts(self.starts, len(self.periods))
        if self.biases.shape != self.periods.shape:
            raise ValueError("each session needs a bias")

    def add_to(self, scores: NDArray[np.float32], queries: harness.Queries) -> None:
        if queries.times is not None:
            _sessions.add_biases(
                self, queries.users, queries.times // (self.seconds * harness.SECOND), scores
            )


class RunBiases:
    """Draws a bias for each run of positions `starts[r]:starts[r + 1]`, and the variance of those biases."""

    def __init__(self, starts: NDArray[np.int64], variance: float = _SESSION_VARIANCE) -> None:
        self.biases = np.zeros(len(starts) - 1, np.float32)
        self.starts, self.precision, self._variance = starts, 1 / variance, variance
        self.is_first = np.zeros(starts[-1], np.uint8)
        self.is_first[starts[:-1]] = 1
        self._bounds = task_bounds(np.diff(starts), lightness=8)

    def draw(
        self,
        errors: NDArray[np.float32],
        overshoot: float,
        rng: np.random.Generator,
        runtime: harness.Runtime,
    ) -> None:
        seed = new_seed(rng)

        def draw_part(part: int) -> float:
            first, stop = self._bounds[part]
            _sessions.draw_biases(self, first, stop, errors, overshoot, seed)
            return float(np.square(self.biases[first:stop]).sum(dtype=np.float64))

        squares = sum(runtime.map(draw_part, len(self._bounds)))
        self.precision = float(draw_precision(rng, self._variance, len(self.biases), squares))


def find_sessions(
    times: NDArray[np.int64], layout: Layout, lengths: Iterable[int], runtime: harness.Runtime
) -> Iterator[tuple[RunBiases, SessionBiases]]:
    """For each useful length of period in seconds: the biases to draw, and a place for their averages."""
    longer_sessions = int(np.count_nonzero(np.diff(layout.starts)))
    for seconds in sorted(set(lengths), reverse=True):
        starts = _session_starts(times, layout, seconds * harness.SECOND, runtime)
        count = len(starts) - 1
        # Sessions that are all one rating long could not be told from noise.
        if longer_sessions * _LEAST_REFINEMENT <= count <= len(times) / _LEAST_REFINEMENT:
            longer_sessions = count
            periods = times[layout.rows[starts[:-1]]] // (seconds * harness.SECOND)
            user_starts = np.searchsorted(starts, layout.starts)
            yield RunBiases(starts), SessionBiases(seconds, user_starts, periods, np.zeros(count, np.float32))


def _session_starts(
    times: NDArray[np.int64], layout: Layout, length: int, runtime: harness.Runtime
) -> NDArray[np.int64]:
    is_first = np.empty(len(times) + 1, np.bool_)

    def compare_with_next(run: slice) -> None:
        periods = times[layout.rows[run.start : run.stop + 1]] // length
        is_first[run.start + 1 : run.stop + 1] = periods[1:] != periods[:-1]

    runtime.map_slices(compare_with_next, len(times) - 1, _ROWS_PER_TASK)
    is_first[layout.starts] = True
    return np.flatnonzero(is_first)
