"""timeSVD++."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

import harness
from harness.native import count_keys, padded_rows
from harness_plugins.svd.grid import Grid
from harness_plugins.svdpp.descent import VISIT, Term, TimeTerms
from harness_plugins.svdpp.model import Offsets, TimeModel, UserHistory
from harness_plugins.svdpp.plain import K, SVDpp
from harness_plugins.svdpp.timeline import Calendar, Drift, Slots


class TimeSVDpp(SVDpp):
    """r̂ = μ + b_u(t) + b_i(t) + q_i·(p_u(t) + z_u)
    """

    needs = ("ratings", "ids", "times")

    item_bins: int = harness.parameter(30, "Time bins, in each of which an item has a bias. 0 for none.", ge=0, le=1000)
    bias_drift: bool = harness.parameter(True, "Let each user's bias drift: α_u·dev_u(t).")
    factor_drift: bool = harness.parameter(True, "Let each user's vector drift: a_u·dev_u(t).")
    day_biases: bool = harness.parameter(True, "A bias for each user on each day.")
    day_factors: bool = harness.parameter(False, "A vector for each user on each day.")
    user_bins: int = harness.parameter(0, "Time bins, in each of which a user has a vector. 0 for none.", ge=0, le=1000)
    drift_power: float = harness.parameter(0.4, "The exponent in dev_u(t).", gt=0, le=2)
    time_regularization: Annotated[float, Field(ge=0)] | Literal["auto"] = harness.parameter(
        "auto", "The penalty λ of all terms that depend on time. auto is larger for those with few ratings."
    )

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[TimeModel]:
        calendar = Calendar.of(train.times)
        visits, visit_of_row = Slots.of(train.users, calendar.days(train.times, runtime), train.n_users, runtime)
        visit_users, visit_sizes = visits.users(), count_keys(visit_of_row, len(visits) + 1)
        drift = Drift.of(visits, visit_sizes[:-1], self.drift_power)
        periods, period_of_visit = Slots.of(visit_users, calendar.bins(visits.keys, self.user_bins), train.n_users, runtime)
        period_sizes = np.bincount(period_of_visit, visit_sizes[:-1], len(periods) + 1)
        n_bins = max(1, self.item_bins)
        records = np.empty(len(visits), VISIT)
        records["deviation"] = drift.deviations(visit_users, visits.keys)
        records["item_bin"] = calendar.bins(visits.keys, n_bins)
        bin_sizes = count_keys(train.items * np.int32(n_bins) + records["item_bin"][visit_of_row], train.n_items * n_bins)
        grid = Grid.of(train, self._row_bytes, runtime, visit_of_row)
        def term(sizes, biased, factored, kb, kf):
            n = np.maximum(sizes, 1)
            return Term(padded_rows(len(n), self.factors * factored), kb[0] + kb[1] / np.sqrt(n) + kb[2] / n, (kf[0] + kf[1] / np.sqrt(n) + kf[2] / n) if factored else 0, biased)
        time = TimeTerms(records, grid.users, period_of_visit, n_bins,
            term(bin_sizes, self.item_bins > 0, False, (K.get("bina", 0), 0, K["bin"]), None),
            term(train.user_counts, self.bias_drift, self.factor_drift, (K.get("bda", 0), 0, K["bd"]), (K["fa"], K["fb"], K["fc"])),
            term(visit_sizes, self.day_biases, self.day_factors, (K.get("daya", 0), 0, K["day"]), (K.get("dfa", 0), 0, K["df"])),
            term(period_sizes, False, self.user_bins > 0, (0, 0, 0), (K.get("pfa", 0), 0, K["pf"])))
        descent = self._start(train, runtime, replace(grid, users=visit_users[grid.users]), time)
        o = lambda t: Offsets(t.biases[:, 0], t.factors)
        history = UserHistory(drift=drift, per_deviation=o(time.drift), per_visit=o(time.day), per_period=o(time.period), visits=visits, periods=periods, n_bins=self.user_bins)
        for steady in self._train(descent, runtime):
            yield TimeModel(steady=steady, calendar=calendar, item_bin_biases=time.item_bin.biases[:, 0].reshape(train.n_items, n_bins), history=history, loss=steady.loss)
