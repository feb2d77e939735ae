"""Running averages of the chain's draws, kept in a model that can predict after any sweep."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import padded_rows
from harness_plugins.bayesian_fm.chain import Chain
from harness_plugins.bayesian_fm.links import LevelLink, LinearLink
from harness_plugins.bayesian_fm.model import PosteriorMean

_RATINGS_PER_DRAW_AVERAGED = 1000
_FEWEST_SNAPSHOTS, _MOST_SNAPSHOTS = 8, 48
_SNAPSHOT_BYTES = 256 << 20


def _blend(average: NDArray[np.float32], draw: Any, count: int) -> None:
    """Makes the average of `count - 1` draws that of `count`."""
    change = draw - average
    change /= count
    average += change


class Averages:
    """Each snapshot is the average of some consecutive draws, and the snapshots are spread over the chain.

    The chain rotates the factors, and an average over too much of that would shrink their products. Many
    ratings between users and items make the rotation slow. A plain table may have nothing to slow it.
    """

    def __init__(self, chain: Chain, train: harness.Ratings, n_draws: int, n_snapshots: int | None) -> None:
        self._chain, self._n_draws = chain, n_draws
        self._longest = max(1, len(train) // _RATINGS_PER_DRAW_AVERAGED) if chain.sides else 1
        if n_snapshots is None:
            affordable = _SNAPSHOT_BYTES // max(1, chain.vectors.nbytes)
            n_snapshots = max(
                _FEWEST_SNAPSHOTS, min(-(-n_draws // self._longest), affordable, _MOST_SNAPSHOTS)
            )
        self._counts = np.zeros(min(n_snapshots, n_draws), np.int64)
        n_vectors, width = chain.vectors.shape
        snapshots = padded_rows(n_vectors * len(self._counts), width)
        link: LinearLink | LevelLink = LinearLink(train.mean, train.spread)
        if ordinal := chain.ordinal:
            link = LevelLink(
                values=ordinal.values,
                typical=ordinal.typical,
                cuts=np.zeros_like(ordinal.cuts[:, 1:-1]),
                variances=np.zeros(len(ordinal.cuts), np.float32),
            )
        self.model = PosteriorMean(
            snapshots=snapshots.reshape(n_vectors, len(self._counts), width),
            shares=np.zeros(len(self._counts), np.float32),
            intercepts=np.zeros(len(self._counts), np.float32),
            n_users=chain.n_users,
            n_items=chain.n_items,
            row_blocks=chain.row_blocks,
            sessions=tuple(averages for _, averages in chain.sessions),
            link=link,
        )

    def add(self, draw: int) -> None:
        """Takes in the chain's state as this draw, counted from 0. Draw 0 replaces all that came before."""
        chain, model, counts = self._chain, self.model, self._counts
        snapshot = draw * len(counts) // self._n_draws
        if draw == 0:
            counts[0] = 0
        if counts[snapshot] == self._longest:
            return
        counts[snapshot] += 1
        own, count = int(counts[snapshot]), int(counts.sum())
        model.shares[:] = counts / count
        _blend(model.snapshots[:, snapshot], chain.vectors, own)
        if chain.intercept:
            _blend(model.intercepts[snapshot : snapshot + 1], chain.intercept.biases, own)
        for drawn, averages in chain.sessions:
            _blend(averages.biases, drawn.biases, count)
        model.noise += (1 / chain.noise.precision - model.noise) / count
        if chain.ordinal and isinstance(model.link, LevelLink):
            _blend(model.link.cuts, chain.ordinal.cuts[:, 1:-1], count)
            _blend(model.link.variances, self._variances(), count)

    def _variances(self) -> NDArray[np.float32]:
        noise = self._chain.noise
        variances = 1 / (noise.precision * noise.by_user)
        if self._chain.sides:
            users, items = self._chain.sides
            # One figure for all items, or a user's items would not rank by their scores alone.
            variances += users.doubts + np.average(items.doubts, weights=items.counts)
        return variances
