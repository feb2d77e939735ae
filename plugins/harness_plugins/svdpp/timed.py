"""timeSVD++."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import count_keys, padded_rows, spell_out
from harness_plugins.auto import NonNegativeOrAuto
from harness_plugins.svd.grid import Grid
from harness_plugins.svdpp import _timeline
from harness_plugins.svdpp.descent import VISIT, Term, TimeTerms
from harness_plugins.svdpp.model import Offsets, TimeModel, UserHistory
from harness_plugins.svdpp.plain import Shrinkage, SVDpp
from harness_plugins.svdpp.timeline import Calendar, Drift, Slots

_ITEM_BIN_BIAS = Shrinkage(per_count=120)
_DRIFT_BIAS = Shrinkage(per_count=30)
_DRIFT_FACTORS = Shrinkage(flat=0.02, per_root=0.6, per_count=10)
_DAY_BIAS = Shrinkage(per_count=12)
_DAY_FACTORS = Shrinkage(per_count=60)
_PERIOD_FACTORS = Shrinkage(per_count=50)
_VISITS_PER_TASK = 1 << 15


class TimeSVDpp(SVDpp):
    """r̂ = μ + b_u(t) + b_i(t) + q_i·(p_u(t) + z_u), with z_u as in SVD++

    b_i(t) = b_i + b_{i,bin(t)}
    b_u(t) = b_u + α_u·dev_u(t) + b_{u,day}
    p_u(t) = p_u + a_u·dev_u(t) + p_{u,day} + p_{u,bin(t)}
    dev_u(t) ∝ sign(t − t_u)·|t − t_u|^0.4, where t_u is the user's mean day

    Each term in t can be switched off, and with all of them off this is SVD++.
    """

    needs = ("ratings", "ids", "times")

    item_bins: int = harness.parameter(30, "Time bins with a bias for each item; 0 for none.", ge=0, le=1000)
    bias_drift: bool = harness.parameter(True, "Let each user's bias drift.")
    factor_drift: bool = harness.parameter(True, "Let each user's vector drift.")
    day_biases: bool = harness.parameter(True, "A bias for each user and day.")
    day_factors: bool = harness.parameter(False, "A vector for each user and day. It takes much memory.")
    user_bins: int = harness.parameter(0, "Time bins with a vector for each user; 0 for none.", ge=0, le=1000)
    drift_power: float = harness.parameter(0.4, "The exponent in dev_u(t).", gt=0, le=2)
    time_rate: float = harness.parameter(0.2, "The step of the terms in t, as a share of γ.", gt=0, le=10)
    time_regularization: NonNegativeOrAuto = harness.parameter(
        "auto", "The penalty λ of the terms in t. auto gives each its own, larger where ratings are few."
    )

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[TimeModel]:
        assert train.times is not None, "`needs` promises times"
        calendar = Calendar.of(train.times)
        grid, terms, history = self._lay_out(train, calendar.days(train.times, runtime), calendar, runtime)
        for steady in self._models(self._start(train, grid, terms, runtime), runtime):
            yield TimeModel(
                steady=steady,
                calendar=calendar,
                item_bin_biases=terms.item_bin.biases[:, 0].reshape(train.n_items, -1),
                history=history,
                loss=steady.loss,
            )

    def _lay_out(
        self, train: harness.Ratings, days: NDArray[np.int32], calendar: Calendar, runtime: harness.Runtime
    ) -> tuple[Grid, TimeTerms, UserHistory]:
        """The rows in training order, and the terms in t: as the kernel sees them, and as the model does."""
        visits, visit_of_row = Slots.of(train.users, days, train.n_users, runtime)
        del days
        grid = self._grid(train, runtime, labels=visit_of_row)
        # Days and periods get one row more, which stays zero.
        visit_sizes = count_keys(visit_of_row, len(visits) + 1)
        del visit_of_row
        visit_users = spell_out(visits.starts)
        drift = Drift.of(visits, visit_sizes[:-1], self.drift_power)
        n_item_bins = max(1, self.item_bins)
        records = np.empty(len(visits), VISIT)

        def describe(run: slice) -> None:
            records["deviation"][run] = drift.deviations(visit_users[run], visits.keys[run])
            records["item_bin"][run] = calendar.bins(visits.keys[run], n_item_bins)

        runtime.map_slices(describe, len(visits), _VISITS_PER_TASK)
        bin_sizes = np.zeros((train.n_items, n_item_bins), np.int64)
        _timeline.count_item_bins(grid.items, grid.users, records["item_bin"], bin_sizes)
        user_bins = calendar.bins(visits.keys, self.user_bins)
        periods, period_of_visit = Slots.of(visit_users, user_bins, train.n_users, runtime)
        period_sizes = np.bincount(period_of_visit, visit_sizes[:-1], len(periods) + 1).astype(np.int64)

        terms = TimeTerms(
            visits=records,
            visit_of_row=grid.users,
            period_of_visit=period_of_visit,
            n_item_bins=n_item_bins,
            item_bin=self._term(bin_sizes.ravel(), _ITEM_BIN_BIAS if self.item_bins else None, None),
            drift=self._term(
                train.user_counts,
                _DRIFT_BIAS if self.bias_drift else None,
                _DRIFT_FACTORS if self.factor_drift else None,
            ),
            day=self._term(
                visit_sizes,
                _DAY_BIAS if self.day_biases else None,
                _DAY_FACTORS if self.day_factors else None,
            ),
            period=self._term(period_sizes, None, _PERIOD_FACTORS if self.user_bins else None),
            rate=self.time_rate,
        )
        history = UserHistory(
            drift=drift,
            per_deviation=_offsets(terms.drift),
            per_visit=_offsets(terms.day),
            per_period=_offsets(terms.period),
            visits=visits,
            periods=periods,
            n_bins=self.user_bins,
        )
        return replace(grid, users=visit_users[grid.users]), terms, history

    def _term(self, counts: NDArray[np.int64], bias: Shrinkage | None, factors: Shrinkage | None) -> Term:
        """A table that starts at zero. A part with no shrinkage is switched off."""

        def penalties(shrinkage: Shrinkage | None) -> NDArray[np.float32] | float:
            if shrinkage is None:
                return 0
            if self.time_regularization != "auto":
                return self.time_regularization
            # With a large step, a greater penalty would throw a parameter past zero.
            return np.minimum(shrinkage.at(counts), 1 / (self.time_rate * self._schedule()[0]))

        rows = padded_rows(len(counts), 0 if factors is None else self.factors)
        return Term(rows, penalties(bias), penalties(factors), biased=bias is not None)


def _offsets(term: Term) -> Offsets:
    return Offsets(term.biases[:, 0], term.factors)
