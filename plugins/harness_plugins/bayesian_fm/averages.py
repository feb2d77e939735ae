"""Running averages of the chain's draws, kept in a model that can predict after any sweep."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import padded_rows
from harness_plugins.bayesian_fm.chain import Chain
from harness_plugins.bayesian_fm.links import LevelLink, LinearLink
from harness_plugins.bayesian_fm.model import PosteriorMean


def _blend(average: NDArray[np.float32], draw: Any, count: int) -> None:
    """Makes the average of `count - 1` draws that of `count`."""
    change = draw - average
    change /= count
    average += change


class Averages:
    def __init__(self, chain: Chain, train: harness.Ratings, n_draws: int, n_snapshots: int) -> None:
        self._chain, self._n_draws = chain, n_draws
        self._counts = np.zeros(min(n_snapshots, n_draws), np.int64)
        n_vectors, width = chain.vectors.shape
        snapshots = padded_rows(n_vectors * len(self._counts), width)
        link: LinearLink | LevelLink = LinearLink(train.mean, train.spread)
        if ordinal := chain.ordinal:
            link = LevelLink(
                values=ordinal.values,
                typical=ordinal.typical,
                cuts=np.zeros_like(ordinal.cuts[:, 1:-1]),
                owner_variances=np.zeros(len(ordinal.cuts), np.float32),
                feature_variances=np.zeros(n_vectors - chain.n_users - chain.n_items, np.float32),
            )
        self.model = PosteriorMean(
            snapshots=snapshots.reshape(n_vectors, len(self._counts), width),
            shares=np.zeros(len(self._counts), np.float32),
            n_users=chain.n_users,
            n_items=chain.n_items,
            row_blocks=chain.row_blocks,
            sessions=tuple(averages for _, averages in chain.sessions),
            link=link,
        )

    def add(self, draw: int) -> None:
        """Takes in the chain's state as this draw, counted from 0. Draw 0 replaces all that came before."""
        chain, model, count = self._chain, self.model, draw + 1
        snapshot = draw * len(self._counts) // self._n_draws
        self._counts[snapshot] = count - self._counts[:snapshot].sum()
        model.shares[:] = self._counts / count
        _blend(model.snapshots[:, snapshot], chain.vectors, int(self._counts[snapshot]))
        for drawn, averages in chain.sessions:
            _blend(averages.biases, drawn.biases, count)
        if chain.intercept:
            model.intercept += (float(chain.intercept.biases[0]) - model.intercept) / count
        model.noise += (1 / chain.noise.precision - model.noise) / count
        if chain.ordinal and isinstance(model.link, LevelLink):
            _blend(model.link.cuts, chain.ordinal.cuts[:, 1:-1], count)
            _blend(model.link.owner_variances, self._owner_variances(), count)
            if chain.features:
                _blend(model.link.feature_variances, chain.features.doubts, count)

    def _owner_variances(self) -> NDArray[np.float32]:
        noise = self._chain.noise
        variances = 1 / (noise.precision * noise.by_user)
        if self._chain.sides:
            users, items = self._chain.sides
            # One figure for all items, or a user's items would not rank by their scores alone.
            variances += users.doubts + np.average(items.doubts, weights=items.counts)
        return variances
