import numpy as np
import pytest

import harness
from evaluation.scripted import Products, measured, yielding
from harness.evaluation.folds import folds_of
from harness.evaluation.ranking import last_queries, top_items
from harness.evaluation.splits import Cutoff, Holdout, Latest
from samples import held_out
from workloads import SIZES, ratings

RUNTIME = harness.Runtime(threads=2)

pytestmark = pytest.mark.parametrize("size", SIZES)


def factors(rows):
    rng = np.random.default_rng(0)
    return [rng.standard_normal((count, 64), np.float32) for count in (rows.n_users, rows.n_items)]


@pytest.mark.parametrize("split", [Holdout, Latest, Cutoff])
def test_split(benchmark, size, split):
    data = harness.Data(ratings(size))
    [(train, test)] = benchmark(lambda: list(folds_of(split(), data, RUNTIME)))
    assert len(train) + len(test) == len(data.ratings)


def test_top_10(benchmark, size):
    rows = ratings(size)
    arguments = Products(*factors(rows)), last_queries(rows), rows.by_user(RUNTIME), rows.n_items, 10, RUNTIME
    assert benchmark(top_items, *arguments).min() >= 0


def test_top_10_by_implicit(benchmark, size):
    als = pytest.importorskip("implicit.cpu.als")
    from scipy.sparse import csr_matrix
    from threadpoolctl import threadpool_limits

    rows = ratings(size)
    seen = csr_matrix((rows.values, (rows.users, rows.items)))
    # implicit is at its fastest with one BLAS thread.
    with threadpool_limits(1, "blas"):
        model = als.AlternatingLeastSquares(64, num_threads=RUNTIME.threads)
        model.user_factors, model.item_factors = factors(rows)
        theirs, _ = benchmark(model.recommend, np.arange(rows.n_users), seen, 10)
    ours = top_items(
        Products(*factors(rows)), last_queries(rows), rows.by_user(RUNTIME), rows.n_items, 10, RUNTIME
    )
    assert (theirs == ours).mean() > 0.999


@pytest.mark.parametrize("metrics", ["rmse mae", "ndcg map", "coverage novelty diversity"])
def test_scoring_20_epochs_with_curves_and_breakdowns(benchmark, size, metrics):
    train, test = held_out(ratings(size))
    algorithm = yielding(*[Products(*factors(train))] * 20)
    found = benchmark(measured, algorithm, train, test, metrics.split(), RUNTIME.threads)
    assert None not in found.metrics.values()
