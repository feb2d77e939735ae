"""The state of training, as the kernel reads it."""

from dataclasses import dataclass
from functools import partial
from math import ceil

import numpy as np
from numpy.typing import ArrayLike, NDArray

import harness
from harness.native import padded_rows
from harness_plugins.svd.grid import Grid
from harness_plugins.svdpp import _sgd
from harness_plugins.svdpp.implicit import ImplicitFactors

VISIT = np.dtype([("deviation", np.float32), ("item_bin", np.int32)])


class Term:
    """A table with a bias and a vector in each row. Either may be switched off, and then stays zero."""

    def __init__(
        self,
        factors: NDArray[np.float32],
        bias_penalties: ArrayLike,
        factor_penalties: ArrayLike,
        biased: bool = True,
    ) -> None:
        #: Padded rows, of no width if there are no vectors.
        self.factors = factors
        self.factor_penalties = np.full(len(factors) if factors.size else 0, factor_penalties, np.float32)
        self.biased = biased
        #: Each bias beside its λ, on one cache line.
        self.biases = np.zeros((len(factors), 2), np.float32)
        self.biases[:, 1] = bias_penalties


@dataclass(frozen=True)
class TimeTerms:
    """A visit is one user's ratings on one day, and a period one user's ratings in one time bin."""

    visits: NDArray[np.void]
    #: In the grid's order of rows.
    visit_of_row: NDArray[np.int32]
    period_of_visit: NDArray[np.int32]
    n_item_bins: int
    #: A row for each item and bin, for each user, for each visit and for each period.
    item_bin: Term
    drift: Term
    day: Term
    period: Term
    #: Their step, as a share of γ.
    rate: float


class Descent:
    def __init__(
        self,
        train: harness.Ratings,
        unit: float,
        error_limit: float,
        grid: Grid,
        user: Term,
        item: Term,
        implicit: ImplicitFactors,
        time: TimeTerms | None,
    ) -> None:
        self.mean, self.unit, self.user_counts = train.mean, unit, train.user_counts
        #: A step takes any larger error to be this large.
        self.error_limit = error_limit
        self.grid, self.user, self.item, self.implicit, self.time = grid, user, item, implicit, time
        #: p_u + z_u, as of the last epoch.
        self.whole_users = padded_rows(*user.factors.shape)
        #: z_u during an epoch, and after it the user's pull on y.
        self.user_scratch = padded_rows(*user.factors.shape)
        #: Strip s holds users `first_users[s]:first_users[s + 1]`.
        self.first_users = np.searchsorted(train.user_counts.cumsum(), grid.starts[:: grid.n_bands], "right")
        self._item_weights = (train.item_counts / (len(train) * unit)).astype(np.float32)
        self._epochs_done = 0

    def run_epoch(self, step: float, runtime: harness.Runtime) -> float:
        """Returns the mean squared error of the rows, each as it was met."""
        # y takes its step only now, so that between epochs it is the y from which each z was summed.
        if self._epochs_done:
            self._step_y(step, runtime)
        rng = runtime.rng(3, self._epochs_done)
        self._epochs_done += 1
        return self.grid.run_epoch(partial(_sgd.run_strips, self, step), rng, runtime)

    def _step_y(self, step: float, runtime: harness.Runtime) -> None:
        grid, pull = self.grid, self.implicit.pull
        runtime.map_slices(
            lambda bands: _sgd.add_pulls(grid, bands.start, bands.stop, self.user_scratch, pull),
            grid.n_bands,
            ceil(grid.n_bands / runtime.threads),
        )
        self.implicit.descend(step, self.item.factors, self._item_weights, runtime)
