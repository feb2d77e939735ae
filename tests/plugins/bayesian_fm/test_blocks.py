"""One block's draw against the Gaussian conditional worked out by NumPy."""

import numpy as np
import pytest

from harness.native import padded_rows
from harness_plugins.bayesian_fm.blocks import Block
from harness_plugins.bayesian_fm.layout import Entries
from harness_plugins.bayesian_fm.priors import GroupPrior

COPIES = 20_000


@pytest.mark.parametrize("overshoot", [0, 0.8])
@pytest.mark.parametrize(("size", "count"), [(2, 1), (8, 3), (8, 5), (40, 19), (40, 21)])
def test_vectors_with_few_and_with_many_ratings_are_drawn_from_their_conditional(size, count, overshoot):
    rng = np.random.default_rng(0)
    designs, vectors = padded_rows(count, size), padded_rows(COPIES, size)
    designs[:, :size] = x = rng.normal(0, 0.5, (count, size))
    vectors[:, :size] = start = rng.normal(size=size)
    residuals, weights = rng.normal(size=count), rng.uniform(0.5, 3, count)
    variances = rng.uniform(0.2, 2, vectors.shape[1]).astype(np.float32)
    prior = GroupPrior(np.zeros(COPIES, np.int32), np.full(COPIES, count), variances, rng)
    partners = np.tile(np.arange(count, dtype=np.int32), COPIES)
    block = Block(Entries(count * np.arange(COPIES + 1), partners=partners), vectors, size, prior)
    errors = np.tile(np.column_stack((residuals, weights)).astype(np.float32), (COPIES, 1))

    for task in block.tasks(errors, None, designs, overshoot, seed=1)[0]:
        task()

    precision = np.diag(1 / variances[:size]) + x.T @ (weights[:, None] * x)
    to_mean = np.linalg.solve(precision, x.T @ (weights * residuals) - start / variances[:size])
    steps = vectors[:, :size] - start
    normals = (steps - (1 + overshoot) * to_mean) @ np.linalg.cholesky(precision) / np.sqrt(1 - overshoot**2)
    np.testing.assert_allclose(normals.mean(axis=0), 0, atol=0.03)
    np.testing.assert_allclose(np.cov(normals.T), np.eye(size), atol=0.04)
    np.testing.assert_allclose(errors[:, 0].reshape(COPIES, count), residuals - steps @ x.T, atol=1e-4)
    assert not vectors[:, size:].any()
