"""One training run: the arrays that the kernel works on, and the model that they amount to."""

from math import log
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import LANES, padded_rows
from harness_plugins.features import Design
from harness_plugins.features.tables import joined_names
from harness_plugins.fm import _descent
from harness_plugins.fm.habits import HABITS, INTERCEPT_CURVATURE
from harness_plugins.fm.model import FMModel, Learned
from harness_plugins.fm.schedule import Schedule, Sizes, visits_at_random, visits_by_user
from harness_plugins.fm.weights import Settings, Usage, Weights

# Floats between two slots' working space, so that one core's prefetcher does not take another's.
_PAGE = 1024


class Side(NamedTuple):
    """The users or the items."""

    ids: Weights
    table: harness.Features
    #: Where the table's features begin among the shared weights.
    first: int
    #: Where they would only copy the ids' factors, they are that same array.
    profiles: NDArray[np.float32]
    biases: NDArray[np.float32]


class Pending(NamedTuple):
    """What each slot has added up in this round, for each item or shared feature."""

    tallies: NDArray[np.float32]
    pulls: NDArray[np.float32]


class Descent:
    """A user's id moves while the user's rows are passed. All else moves at the end of each round."""

    def __init__(
        self, train: harness.Ratings, design: Design, settings: Settings, runtime: harness.Runtime
    ) -> None:
        self.design, self.settings, self.runtime, self.n_rows = design, settings, runtime, len(train)
        self.rng = runtime.rng(0)
        self.width = -(-settings.factors // LANES) * LANES
        self.length = self.width * settings.order * (settings.order - 1) // 2
        squared = settings.loss == "squared"
        self.centre = train.mean if squared else 0.0
        self.unit = train.spread if squared and settings.standardize else 1.0
        self.rivals = np.flatnonzero(train.item_counts).astype(np.int32)

        self.row_table = design.rows.table(train if design.rows else train.take(slice(0)), training=True)
        tables = (design.user_ids, design.item_ids, design.user_table, design.item_table, self.row_table)
        self.names = joined_names([table.names for table in tables])
        self.first_row_feature = len(design.user_table.names) + len(design.item_table.names)
        self.shared = self._shared_weights(train)
        # Users with no features are all alike, and share one profile.
        personal = "user" in design.blocks or len(design.user_table.names) > 0
        user_table = design.user_table if personal else design.user_table.take(slice(1))
        self.users = self._side("user", train.user_counts, user_table, first=0)
        self.items = self._side("item", train.item_counts, design.item_table, first=len(user_table.names))

        if personal or settings.loss == "bpr":
            self.rows = visits_by_user(train, bool(design.rows), runtime)
        else:
            self.rows = visits_at_random(train, self.rng)
        entries = (len(table.columns) for table in (user_table, design.item_table, self.row_table))
        sizes = Sizes(len(train), len(user_table), train.n_items, len(self.shared.scalars), *entries)
        self.schedule = Schedule.of(self.rows.starts, sizes, self.rng)

        n_slots = self.schedule.n_slots
        self.item_sums = _pending(n_slots, sizes.items, self.length)
        self.shared_sums = _pending(n_slots, sizes.shared, self.shared.factors.shape[1])
        self.scratch = padded_rows(n_slots, _descent.SCRATCH_PROFILES * self.length + _PAGE)
        self._scaled_items = self.items.profiles if self.unit == 1 else padded_rows(sizes.items, self.length)
        self._kernel = _descent.Kernel(self)
        self._run(self.schedule.opening(sizes.items), step=0)

    def _shared_weights(self, train: harness.Ratings) -> Weights:
        design = self.design
        usages = (
            Usage.of(design.user_table, train.user_counts, self.runtime),
            Usage.of(design.item_table, train.item_counts, self.runtime),
            Usage.of(self.row_table, np.broadcast_to(np.int64(1), len(train)), self.runtime),
            # The intercept.
            Usage.of_ids(np.zeros(1, np.int64)),
        )
        usage = Usage(*map(np.concatenate, zip(*usages, strict=True)))
        has_ids = "user" in design.blocks or "item" in design.blocks
        shared = self.settings.start(usage, "beside" if has_ids else "alone", self.runtime)
        intercept = shared.scalars["brakes"][-1]
        intercept[:] = 0
        intercept["curvature"] = INTERCEPT_CURVATURE * HABITS[self.settings.loss].curvature
        if self.settings.loss == "logistic":
            positives = train.mean * len(train)
            shared.scalars["weight"][-1] = log((positives + 1) / (len(train) - positives + 1))
        return shared

    def _side(
        self, side: Literal["user", "item"], counts: NDArray[np.int64], table: harness.Features, first: int
    ) -> Side:
        usage = Usage.of_ids(counts if side in self.design.blocks else counts[:0])
        ids = self.settings.start(usage, side, self.runtime)
        plain = side in self.design.blocks and self.settings.order == 2 and not len(table.columns)
        profiles = ids.factors if plain else padded_rows(len(table), self.length)
        return Side(ids, table, first, profiles, np.zeros(len(table), np.float32))

    def _run(self, tasks: NDArray[np.int64], step: float) -> float:
        turns, losses = np.zeros(2, np.int64), np.zeros(self.schedule.n_slots)
        seed = self.rng.bit_generator.random_raw()
        self.runtime.together(lambda: self._kernel.run(tasks, step, seed, turns, losses), len(losses))
        return float(losses.sum())

    def epoch(self, step: float) -> float:
        """One pass. Returns the mean loss per row."""
        return self._run(self.schedule.epoch(self.rng), step) * self.unit**2 / self.n_rows

    def model(self, loss: float) -> FMModel:
        unit = np.float32(self.unit)
        parts = (self.users.ids, self.items.ids, self.shared)
        if self.unit != 1:
            np.multiply(self.items.profiles, unit, self._scaled_items)
        return FMModel(
            mean=self.centre + self.unit * float(self.shared.scalars["weight"][-1]),
            user_biases=unit * self.users.biases,
            item_biases=unit * self.items.biases,
            user_factors=self.users.profiles,
            item_factors=self._scaled_items,
            factors=self.length,
            loss=loss,
            objective=self.settings.loss,
            n_users=len(self.design.user_ids),
            rows=self.design.rows,
            learned=Learned(
                names=self.names,
                weights=np.concatenate([part.scalars["weight"] for part in parts])[:-1],
                factors=(self.users.ids.factors, self.items.ids.factors, self.shared.factors[:-1]),
                length=self.settings.factors,
                order=self.settings.order,
                unit=self.unit,
            ),
        )


def _pending(n_slots: int, count: int, length: int) -> Pending:
    return Pending(np.zeros((n_slots, count, 2), np.float32), padded_rows(n_slots * count, length))
