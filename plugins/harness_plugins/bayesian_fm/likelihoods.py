"""How ratings arise from scores: through noise and, for ordered levels, through cuts."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

import harness
from harness_plugins.bayesian_fm import _likelihoods
from harness_plugins.bayesian_fm.blocks import Block
from harness_plugins.bayesian_fm.layout import Layout, task_bounds
from harness_plugins.bayesian_fm.priors import draw_precision, new_seed

MOST_LEVELS = 255

_NOISE_VARIANCE = 0.5
# Data with no noise would otherwise give equations too stiff for float32.
_MOST_PRECISION = 1e4
# Keeps each user's and item's factor of the noise precision within about a fifth of 1. A shape learned from
# the data is far smaller, and gives erratic users so little weight that the squared error suffers.
_NOISE_SHAPE = 25
_CUT_VARIANCE = 1 / 50
# How far the users' common cuts may stray from the quantiles of the ratings. This fixes the latent scale.
_CENTRE_PRECISION = 10
# Stands for infinity at both ends of the cuts.
_FAR = 1e4
_ROWS_PER_TASK = 1 << 16


class Noise:
    """A rating's noise has the precision τ · τ_user · τ_item, which is kept as its weight."""

    def __init__(self, layout: Layout, n_items: int) -> None:
        self.precision = 1.0
        self.by_user = np.ones(len(layout.starts) - 1, np.float32)
        self.by_item = np.ones(n_items, np.float32)
        self._starts, self._bounds = layout.starts, task_bounds(np.diff(layout.starts), lightness=16)

    def draw_for_side(self, side: Block, factors: NDArray[np.float32], rng: np.random.Generator) -> None:
        """Draws `factors` (`by_user` or `by_item`) and τ, from the squares that the side's draw has left."""
        squares = side.squares / factors
        factors[:] = rng.standard_gamma(_NOISE_SHAPE + side.counts / 2) / (_NOISE_SHAPE + squares / 2)
        self._draw_precision(int(side.entries.starts[-1]), (squares * factors).sum(dtype=np.float64), rng)

    def draw_for_table(self, errors: NDArray[np.float32], rng: np.random.Generator) -> None:
        self._draw_precision(len(errors), self.precision * np.square(errors[:, 0]).sum(dtype=np.float64), rng)
        errors[:, 1] = self.precision

    def _draw_precision(self, count: int, weighted_squares: float, rng: np.random.Generator) -> None:
        drawn = draw_precision(rng, _NOISE_VARIANCE, count, weighted_squares / self.precision)
        self.precision = min(float(drawn), _MOST_PRECISION)

    def set_weights(self, errors: NDArray[np.float32], users: Block, runtime: harness.Runtime) -> None:
        items, by_user = users.entries.partners, self.precision * self.by_user
        runtime.map(
            lambda part: _likelihoods.set_weights(
                self._starts, *self._bounds[part], items, by_user, self.by_item, errors
            ),
            len(self._bounds),
        )


def levels_of(train: harness.Ratings) -> NDArray[np.float32]:
    """The distinct values, rising."""
    return np.array([0, 1], np.float32) if train.catalog.feedback == "labels" else np.unique(train.values)


class Ordinal:
    """A rating has level l when its latent value, score + noise, lies between its owner's cuts l and l + 1.

    With two levels the one cut stays fixed, which is the probit model.
    """

    def __init__(
        self, train: harness.Ratings, values: NDArray[np.float32], layout: Layout, runtime: harness.Runtime
    ) -> None:
        self.values, self.starts = values, layout.starts
        self.levels = np.empty(len(train), np.uint8)

        def number(run: slice) -> NDArray[np.int64]:
            self.levels[run] = levels = np.searchsorted(values, train.values[layout.rows[run]])
            return np.bincount(levels, minlength=len(values))

        counts = np.sum(runtime.map_slices(number, len(train), _ROWS_PER_TASK), axis=0) + 0.5
        below = counts.cumsum() / counts.sum()
        quantile = NormalDist().inv_cdf
        self._quantiles = np.array([-_FAR, *map(quantile, below[:-1]), _FAR], np.float32)
        self.typical = np.array([*map(quantile, below - counts / counts.sum() / 2)], np.float32)
        self.latents = self.typical[self.levels]
        self.cuts = np.tile(self._quantiles, (len(layout.starts) - 1, 1))
        self.centres = self._quantiles.copy()
        self.precisions = np.full(len(values) + 1, 1 / _CUT_VARIANCE, np.float32)
        self.stiffness = 1 / np.square(np.diff(self._quantiles))
        self._warm = np.diff(layout.starts) > 0
        self._bounds = task_bounds(np.diff(layout.starts) + 4 * len(values), lightness=2)

    def draw(self, errors: NDArray[np.float32], rng: np.random.Generator, runtime: harness.Runtime) -> None:
        seed = new_seed(rng)
        runtime.map(
            lambda part: _likelihoods.draw_ordinal(self, *self._bounds[part], errors, seed), len(self._bounds)
        )
        if len(self.values) > 2:
            self._draw_centres(rng)

    def _draw_centres(self, rng: np.random.Generator) -> None:
        cuts = np.ascontiguousarray(self.cuts[self._warm, 1:-1].T, np.float64)
        centres, precisions = self.centres[1:-1], self.precisions[1:-1]
        curvatures = _CENTRE_PRECISION + precisions * cuts.shape[1]
        means = (_CENTRE_PRECISION * self._quantiles[1:-1] + precisions * cuts.sum(axis=1)) / curvatures
        centres[:] = means + rng.standard_normal(len(means)) / np.sqrt(curvatures)
        squares = np.square(cuts - centres[:, np.newaxis]).sum(axis=1)
        precisions[:] = draw_precision(rng, _CUT_VARIANCE, cuts.shape[1], squares)
        self.cuts[~self._warm] = np.sort(self.centres)
