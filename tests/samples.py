"""Small data sets for tests, and the way to the real ones."""

import os
from pathlib import Path

import numpy as np
import pytest

import harness


def real_data(name):
    """A path under $HARNESS_DATA. Where it is absent the test is skipped, except in CI."""
    root = os.environ.get("HARNESS_DATA")
    if not root or not Path(root, name).exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"$HARNESS_DATA has no {name}")
    return Path(root, name).resolve()


def ratings_of(users, items, values, times=None, n_users=None, n_items=None, **catalog):
    return harness.Ratings(
        users=users,
        items=items,
        values=values,
        times=times,
        catalog=harness.Catalog(
            user_ids=harness.Ids.of(range(n_users or max(users) + 1)),
            item_ids=harness.Ids.of(range(n_items or max(items) + 1)),
            **catalog,
        ),
    )


def planted(rows=6000, n_users=150, n_items=100, rank=3, noise=0.3, seed=0):
    """Distinct pairs with biases, taste of a known rank, and times spread over two years."""
    rng = np.random.default_rng(seed)
    users, items = np.divmod(rng.choice(n_users * n_items, rows, replace=False), n_items)
    p, q = rng.normal(0, (0.5 / rank) ** 0.25, (2, max(n_users, n_items), rank))
    user_bias, item_bias = rng.normal(0, 0.4, (2, max(n_users, n_items)))
    taste = np.einsum("nk,nk->n", p[users], q[items])
    values = 3.5 + user_bias[users] + item_bias[items] + taste + rng.normal(0, noise, rows)
    times = rng.integers(12_000 * harness.DAY, 12_730 * harness.DAY, rows)
    return ratings_of(users, items, values, times, n_users, n_items)


def held_out(ratings, share=0.2, seed=0):
    test = np.random.default_rng(seed).random(len(ratings)) < share
    return ratings.take(~test), ratings.take(test)


def trained(algorithm, train, seed=0, threads=1):
    """The model after the last epoch."""
    runtime = harness.Runtime(seed, threads)
    *_, model = algorithm.epochs(algorithm.prepare(train, runtime), runtime)
    return model


def rmse(model, train, test):
    errors = np.clip(model.predict(test.queries), *train.scale) - test.values
    return float(np.sqrt(np.mean(errors**2)))
