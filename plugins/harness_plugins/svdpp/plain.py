"""SVD++."""

from collections.abc import Iterator
from math import sqrt

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import LANES, random_rows
from harness_plugins.svd.grid import Grid
from harness_plugins.svd.sgd import SGD
from harness_plugins.svdpp.descent import Descent, Term, TimeTerms
from harness_plugins.svdpp.implicit import ImplicitFactors, item_loads
from harness_plugins.svdpp.model import ImplicitModel

K = dict(s0=0.02, s1=0.002, ua=0.02, ub=0.6, uc=0., ia=0.02, ib=0.6, ic=0., ud=3.0, id=3.0, ky=80., ly=0., ysd=1,
   c=3., bin=20., bd=5., day=5., fa=0.02, fb=.6, fc=5., df=30., pf=20.)


class SVDpp(SGD):
    """r̂ = μ + b_u + b_i + q_i·(p_u + z_u), z_u = Σ y_j / √|R(u)| over the items R(u) that u rated

    Fitted by SGD, in time linear in the ratings.
    """

    factors: int = harness.parameter(32, "The length k of each vector.", ge=1, le=4096)

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[ImplicitModel]:
        grid = Grid.of(train, self._row_bytes, runtime)
        return self._train(self._start(train, runtime, grid), runtime)

    @property
    def _row_bytes(self) -> int:
        """Of a user's p and z."""
        return 2 * 4 * LANES * -(-self.factors // LANES)

    def _start(
        self, train: harness.Ratings, runtime: harness.Runtime, grid: Grid, time: TimeTerms | None = None
    ) -> Descent:
        unit = train.spread if self.standardize else 1.0
        p, q, y = (
            random_rows(counts, self.factors, runtime, stream, self.init_std * sqrt(unit))
            for stream, counts in ((1, train.user_counts), (2, train.item_counts), (4, train.item_counts))
        )
        loads = item_loads(train)
        if self.regularization == "auto":
            n = np.maximum(train.user_counts, 1)
            user = Term(p, K["ud"] / n, K["ua"] + K["ub"] / np.sqrt(n) + K["uc"] / n)
            n = np.maximum(train.item_counts, 1)
            item = Term(q, K["id"] / n, K["ia"] + K["ib"] / np.sqrt(n) + K["ic"] / n)
            implicit = ImplicitFactors(y, loads, K["ky"] + K["ly"] * loads)
        else:
            user, item = (Term(rows, self.regularization, self.regularization) for rows in (p, q))
            implicit = ImplicitFactors(y, loads, self.regularization * loads)
        return Descent(train, unit, grid, user, item, implicit, time)

    def _train(self, descent: Descent, runtime: harness.Runtime) -> Iterator[ImplicitModel]:
        for step in (np.linspace(K["s0"], K["s1"], self.n_epochs) if self.learning_rate == "auto" else self._steps()):
            loss = descent.run_epoch(float(step), runtime)
            yield ImplicitModel(
                mean=descent.mean,
                user_biases=descent.user.biases[:, 0],
                item_biases=descent.item.biases[:, 0],
                user_factors=descent.whole_users,
                item_factors=descent.item.factors,
                own_factors=descent.user.factors,
                implicit_factors=descent.implicit.factors,
                factors=self.factors,
                loss=loss,
            )
