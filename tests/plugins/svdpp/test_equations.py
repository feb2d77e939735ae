"""The kernels against the equations, written out in NumPy on dense tables."""

import numpy as np
import pytest

import harness
from harness.native import padded_rows, spell_out
from harness_plugins.svd.grid import Grid
from harness_plugins.svdpp import SVDpp, TimeSVDpp
from samples import planted, ratings_of, trained

ITEM_BINS, USER_BINS, DAYS = 4, 3, 12
PENALTY, TIME_PENALTY, TIME_RATE = 0.05, 0.3, 0.5
LITERAL = {"regularization": PENALTY, "init_std": 0.3, "standardize": False}
TIME = {"item_bins": ITEM_BINS, "time_regularization": TIME_PENALTY, "time_rate": TIME_RATE}
SWITCHES = {
    "item_bin": {"item_bins": 0},
    "alpha": {"bias_drift": False},
    "a": {"factor_drift": False},
    "day_bias": {"day_biases": False},
    "day_vector": {"day_factors": False},
    "bin_vector": {"user_bins": 0},
}
KOREN = ("item_bin", "alpha", "a", "day_bias")


def algorithm_with(terms, **settings):
    if not terms:
        return SVDpp(**LITERAL | settings)
    switches = {"day_factors": True, "user_bins": USER_BINS}
    for term in SWITCHES.keys() - terms:
        switches |= SWITCHES[term]
    return TimeSVDpp(**LITERAL | TIME | switches | settings)


def over_a_few_days(rows, n_users, n_items):
    data = planted(rows, n_users, n_items)
    times = np.random.default_rng(1).integers(0, DAYS * harness.DAY, rows)
    # The last user and the last item have no rows.
    return ratings_of(data.users, data.items, data.values, times, n_users + 1, n_items + 1)


class Equations:
    """Starts where the algorithm starts. `terms` names the terms in t that are in use."""

    def __init__(self, algorithm, train, terms):
        self.train, self.terms, self.days = train, terms, train.times // harness.DAY
        start = trained(algorithm.model_copy(update={"n_epochs": 1, "learning_rate": 1e-20}), train)
        start, users, items, k = (
            getattr(start, "steady", start),
            train.n_users,
            train.n_items,
            algorithm.factors,
        )
        self.rated = [train.items[train.users == user] for user in range(users)]
        self.tables = {
            "p": start.own_factors[:, :k].astype(float),
            "q": start.item_factors[:, :k].astype(float),
            "y": start.implicit_factors[:, :k].astype(float),
            "user_bias": np.zeros(users),
            "item_bias": np.zeros(items),
            "item_bin": np.zeros((items, ITEM_BINS)),
            "alpha": np.zeros(users),
            "a": np.zeros((users, k)),
            "day_bias": np.zeros((users, DAYS)),
            "day_vector": np.zeros((users, DAYS, k)),
            "bin_vector": np.zeros((users, USER_BINS, k)),
        }
        self.deviations = np.zeros((users, DAYS))
        for user in np.unique(train.users):
            own = self.days[train.users == user]
            gaps = np.arange(DAYS).clip(own.min(), own.max()) - own.mean()
            self.deviations[user] = np.sign(gaps) * (abs(gaps) / (abs(gaps).max() + 3)) ** 0.4

    def z(self, user):
        return self.tables["y"][self.rated[user]].sum(axis=0) / np.sqrt(max(1, len(self.rated[user])))

    def uses(self, user, item, day):
        """(table, index, weight) for each bias in a prediction, then for each part of the user's vector."""
        deviation = self.deviations[user, day]
        biases = [
            ("user_bias", user, 1),
            ("item_bias", item, 1),
            ("item_bin", (item, day * ITEM_BINS // DAYS), 1),
            ("alpha", user, deviation),
            ("day_bias", (user, day), 1),
        ]
        vectors = [
            ("p", user, 1),
            ("a", user, deviation),
            ("day_vector", (user, day), 1),
            ("bin_vector", (user, day * USER_BINS // DAYS), 1),
        ]
        off = SWITCHES.keys() - self.terms
        return ([use for use in uses if use[0] not in off] for uses in (biases, vectors))

    def total(self, uses):
        return sum(weight * self.tables[name][index] for name, index, weight in uses)

    def predict(self, user, item, day):
        biases, vectors = self.uses(user, item, day)
        return (
            self.train.mean
            + self.total(biases)
            + self.tables["q"][item] @ (self.total(vectors) + self.z(user))
        )

    def loss(self):
        total = 0
        for user, item, day, value in zip(
            self.train.users, self.train.items, self.days, self.train.values, strict=True
        ):
            biases, vectors = self.uses(user, item, day)
            total += (value - self.predict(user, item, day)) ** 2
            for name, index, _ in [*biases, *vectors, ("q", item, 1), ("y", self.rated[user], 1)]:
                total += (TIME_PENALTY if name in SWITCHES else PENALTY) * np.sum(
                    self.tables[name][index] ** 2
                )
        return total

    def run_epoch(self, order, step):
        """Steps on all but y. Returns the mean squared error, and the pull on each y."""
        train, tables, keep = self.train, self.tables, 1 - step * PENALTY
        z = [self.z(user) for user in range(train.n_users)]
        sums, weights, squares = np.zeros_like(tables["p"]), np.zeros(train.n_users), 0
        for row in order:
            user, item = train.users[row], train.items[row]
            biases, vectors = self.uses(user, item, self.days[row])
            q, whole = tables["q"][item].copy(), self.total(vectors) + z[user]
            error = train.values[row] - train.mean - self.total(biases) - q @ whole
            for uses, partner in ((biases, 1), (vectors, q), ([("q", item, 1)], whole)):
                for name, index, weight in uses:
                    rate, penalty = (step * TIME_RATE, TIME_PENALTY) if name in SWITCHES else (step, PENALTY)
                    tables[name][index] += rate * (weight * error * partner - penalty * tables[name][index])
            sums[user], weights[user] = keep * sums[user] + error * q, keep * weights[user] + 1
            squares += error**2
        pull = np.zeros_like(tables["y"])
        for user in np.unique(train.users):
            pull[self.rated[user]] += sums[user] / weights[user] * np.sqrt(len(self.rated[user]))
        return squares / len(train), pull

    def step_y(self, pull, step, direction):
        """Returns the power iteration's next direction."""
        train, q, y = self.train, self.tables["q"], self.tables["y"]
        image = q[train.items].T @ q[train.items] @ direction / len(train)
        loads = np.bincount(train.items, train.user_counts[train.users], train.n_items).clip(1)[:, np.newaxis]
        y += np.minimum(step, 1.5 / ((np.linalg.norm(image) + PENALTY) * loads)) * (
            pull - PENALTY * loads * y
        )
        return image / np.linalg.norm(image)


def order_of_rows(train, factors, epoch):
    runtime = harness.Runtime()
    grid = Grid.of(train, 4 * padded_rows(1, factors).nbytes, runtime, np.arange(len(train), dtype=np.int32))
    route = grid.route(runtime.rng(3, epoch))
    blocks = (route.strips[:, np.newaxis] * grid.n_bands + route.bands).ravel()
    return np.concatenate([grid.users[grid.starts[block] : grid.starts[block + 1]] for block in blocks])


@pytest.mark.parametrize(
    ("terms", "factors", "rows"),
    [
        ((), 20, 2500),
        (KOREN, 20, 2500),
        *[(terms, factors, 300) for terms in ((), KOREN, tuple(SWITCHES)) for factors in (3, 40, 64)],
        *[((term,), 3, 300) for term in SWITCHES],
    ],
)
def test_training_follows_the_equations(terms, factors, rows):
    train, step = over_a_few_days(rows, 60, 50), 0.02
    algorithm = algorithm_with(terms, factors=factors, epochs=3, learning_rate=step)
    equations = Equations(algorithm, train, terms)
    direction = np.full(factors, padded_rows(1, factors).size ** -0.5)
    users, items, days = np.random.default_rng(2).integers(0, (61, 51, DAYS), (300, 3)).T
    queries = harness.Queries(users=users, items=items, times=days * harness.DAY + 5)

    for epoch, model in enumerate(algorithm.epochs(train, harness.Runtime(threads=2))):
        loss, pull = equations.run_epoch(order_of_rows(train, factors, epoch), step)
        expected = [equations.predict(*query) for query in zip(users, items, days, strict=True)]
        assert model.loss == pytest.approx(loss, rel=1e-4)
        np.testing.assert_allclose(model.predict(queries), expected, atol=1e-4)
        direction = equations.step_y(pull, step, direction)


def dense_tables(model, like):
    """A timeSVD++ model's parameters, laid out as in Equations."""
    steady, history, k = model.steady, model.history, model.steady.factors
    tables = {name: np.zeros_like(table) for name, table in like.items()}
    visits, periods = ((spell_out(slots.starts), slots.keys) for slots in (history.visits, history.periods))
    tables["day_bias"][visits] = history.per_visit.biases[:-1]
    tables["day_vector"][visits] = history.per_visit.factors[:-1, :k]
    tables["bin_vector"][periods] = history.per_period.factors[:-1, :k]
    tables["p"][:], tables["q"][:] = steady.own_factors[:, :k], steady.item_factors[:, :k]
    tables["y"][:], tables["a"][:] = steady.implicit_factors[:, :k], history.per_deviation.factors[:, :k]
    tables["user_bias"][:], tables["item_bias"][:] = steady.user_biases, steady.item_biases
    tables["item_bin"][:], tables["alpha"][:] = model.item_bin_biases, history.per_deviation.biases
    return tables


def test_small_steps_follow_finite_differences_of_the_loss():
    train, step = over_a_few_days(60, 10, 12), 1e-4
    algorithm = algorithm_with(tuple(SWITCHES), factors=3, epochs=2, learning_rate=step)
    equations = Equations(algorithm, train, tuple(SWITCHES))
    before, after = (
        dense_tables(model, equations.tables) for model in algorithm.epochs(train, harness.Runtime())
    )
    rng = np.random.default_rng(0)
    for name, table in before.items():
        moved = (after[name] - table) / (step * (TIME_RATE if name in SWITCHES else 1))
        for direction in (moved / np.linalg.norm(moved), rng.normal(size=table.shape) / np.sqrt(table.size)):
            losses = []
            for nudge in (1e-4, -1e-4):
                equations.tables = before | {name: table + nudge * direction}
                losses.append(equations.loss())
            slope = (losses[0] - losses[1]) / 2e-4
            assert np.sum(moved * direction) == pytest.approx(
                -slope / 2, abs=0.005 * np.linalg.norm(moved)
            ), name
