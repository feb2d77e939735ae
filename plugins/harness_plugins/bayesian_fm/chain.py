"""The Markov chain: all of the model's unknowns, and the order in which a sweep draws them."""

from collections.abc import Collection, Sequence
from math import sqrt

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import padded_rows
from harness_plugins.bayesian_fm.blocks import Block
from harness_plugins.bayesian_fm.layout import Layout
from harness_plugins.bayesian_fm.likelihoods import Noise, Ordinal
from harness_plugins.bayesian_fm.priors import GroupPrior, Predictors, RegressionPrior, Task, new_seed
from harness_plugins.bayesian_fm.sessions import RunBiases, SessionBiases, find_sessions
from harness_plugins.features import Block as BlockName
from harness_plugins.features import Design, RowBlocks

# The variances with which the chain starts, and the means of their priors. Latent values have about 1.
_BIAS_VARIANCE = 1 / 6
_TASTE_VARIANCE = 0.15
# Row features start wide: there are many pairs, and too narrow a prior takes hundreds of sweeps to open.
_INTERACTION_VARIANCE = 4


class Chain:
    """`vectors` holds the users', then the items', then the row features'. Each is a bias and its factors."""

    def __init__(
        self,
        train: harness.Ratings,
        blocks: Collection[BlockName],
        factors: int,
        levels: NDArray[np.float32] | None,
        session_lengths: Sequence[int],
        runtime: harness.Runtime,
    ) -> None:
        self._runtime, self._rng, self._size = runtime, runtime.rng(), 1 + factors
        has_ids = "user" in blocks
        self.n_users, self.n_items = (train.n_users, train.n_items) if has_ids else (0, 0)
        self.row_blocks, predictors = _features(train, blocks, runtime)
        table = self.row_blocks.table(
            train.queries if self.row_blocks else train.queries.take(slice(0)), True
        )
        self.vectors = padded_rows(self.n_users + self.n_items + len(table.names), self._size)
        variances = self._usual_variances(has_ids, np.square(table.values).sum(dtype=float) / len(train))
        layout = Layout.of(train, has_ids, bool(session_lengths), runtime)

        self.sides: list[Block] = []
        if has_ids:
            views = np.split(self.vectors, [self.n_users, self.n_users + self.n_items])
            for entries, tables, vectors in zip(
                layout.by_user_and_item(train, runtime), predictors, views, strict=False
            ):
                prior = RegressionPrior(tables, np.diff(entries.starts), variances, self._size, self._rng)
                self.sides.append(Block(entries, vectors, self._size, prior))

        self.features: Block | None = None
        #: For each rating, the sum of the vectors that it uses. Only row features need it.
        self._sums: NDArray[np.float32] | None = None
        if len(table.columns):
            entries = layout.by_feature(table, runtime)
            group_prior = GroupPrior(table.groups, np.diff(entries.starts), variances, *self._rng.spawn(1))
            self.features = Block(entries, self.vectors[-len(table.names) :], self._size, group_prior)
            self._sums = padded_rows(len(train), self._size)

        # With ids, the priors' means take the part of the intercept.
        self.intercept = None if has_ids else RunBiases(layout.starts, variance=1)
        self.sessions: list[tuple[RunBiases, SessionBiases]] = []
        if has_ids and train.times is not None:
            self.sessions = list(find_sessions(train.times, layout, session_lengths, runtime))

        self.ordinal = None if levels is None else Ordinal(train, levels, layout, runtime)
        self.noise = Noise(layout, self.n_items)
        # With one fixed cut, only the noise sets the scale.
        self._learns_noise = levels is None or len(levels) > 2
        #: Each rating's residual and weight.
        self._errors = np.ones((len(train), 2), np.float32)
        self._errors[:, 0] = (
            self.ordinal.latents if self.ordinal else (train.values[layout.rows] - train.mean) / train.spread
        )
        self._started = False

    def _usual_variances(self, has_ids: bool, features_per_row: float) -> NDArray[np.float32]:
        """For each column: such that all biases, and all interactions, add up to a usual amount."""
        count = max(2, 2 * has_ids + features_per_row)
        products = max(1, self._size - 1) * count * (count - 1) / 2
        total = _INTERACTION_VARIANCE if features_per_row else _TASTE_VARIANCE
        variances = np.full(self.vectors.shape[1], sqrt(total / products), np.float32)
        variances[0] = 2 * _BIAS_VARIANCE / count
        return variances

    def sweep(self, overshoot: float) -> None:
        errors, rng, runtime = self._errors, self._rng, self._runtime
        if self.sides:
            users, items = self.sides
            self._draw_side(users, items, self.noise.by_user, overshoot)
            self._draw_side(items, users, self.noise.by_item, overshoot)
        if self.intercept:
            self.intercept.draw(errors, overshoot, rng, runtime)
        if self.features:
            for stage in self.features.tasks(errors, self._sums, None, overshoot, new_seed(rng)):
                self._run(stage)
            self._run(self.features.prior.tasks(self.features.vectors, overshoot))
        for biases, _ in self.sessions:
            biases.draw(errors, overshoot, rng, runtime)
        if self._learns_noise and not self.sides:
            self.noise.draw_for_table(errors, rng)
        if self.ordinal:
            self.ordinal.draw(errors, rng, runtime)

    def _draw_side(self, side: Block, other: Block, noise: NDArray[np.float32], overshoot: float) -> None:
        designs = None
        if self._sums is None:
            designs = padded_rows(*other.vectors.shape)
            designs[:] = other.vectors
            designs[:, 0] = 1
        (draws,) = side.tasks(self._errors, self._sums, designs, overshoot, new_seed(self._rng))
        # The other side's prior does not depend on this side, so its few long tasks can run alongside.
        # It must not learn from the zeros with which the chain starts.
        self._run((other.prior.tasks(other.vectors, overshoot) if self._started else []) + draws)
        self._started = True
        if self._learns_noise:
            self.noise.draw_for_side(side, noise, self._rng)
            self.noise.set_weights(self._errors, self.sides[0], self._runtime)

    def _run(self, tasks: list[Task]) -> None:
        self._runtime.map(lambda number: tasks[number](), len(tasks))


def _features(
    train: harness.Ratings, blocks: Collection[BlockName], runtime: harness.Runtime
) -> tuple[RowBlocks, list[list[Predictors]]]:
    """The blocks of the rows, and what predicts the users' and the items' vectors."""
    design = Design.of(train, blocks, runtime)
    if "user" not in blocks:
        return design.rows, []
    sides = (
        (design.user_table, train.user_counts, "rated_items" in blocks),
        (design.item_table, train.item_counts, "raters" in blocks),
    )
    return design.rows, [
        [
            Predictors.of(part, counts, runtime)
            for part in (_basics(counts, implicit), table)
            if len(part.names)
        ]
        for table, counts, implicit in sides
    ]


def _basics(counts: NDArray[np.int64], with_activity: bool) -> harness.Features:
    """A constant, and the standardised logarithm of the number of ratings, which normalised lists lose."""
    columns = [np.ones(len(counts))]
    if with_activity:
        activity = np.log1p(counts)
        warm = activity[counts > 0]
        # No ratings means new at least as often as it means obscure, so that counts as average.
        columns.append((counts > 0) * (activity - warm.mean()) / max(warm.std(), 0.5))
    return harness.Features(
        starts=np.arange(len(counts) + 1) * len(columns),
        columns=np.tile(np.arange(len(columns), dtype=np.int32), len(counts)),
        values=np.column_stack(columns).astype(np.float32).ravel(),
        names=harness.Ids.of(["constant", "activity"][: len(columns)]),
        groups=np.zeros(len(columns), np.int32),
        group_names=("basics",),
    )
