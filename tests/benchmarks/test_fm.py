from functools import cache

import pytest

import harness
from harness_plugins.features import Design
from harness_plugins.fm import FactorizationMachine
from samples import held_out, planted, trained

SIZES = {"small": (100_000, 1000, 1500), "large": (1_000_000, 6000, 4000)}
ROW_BLOCKS = ["user", "item", "day", "months", "last_item"]
CASES = {
    "ids": {"features": ["user", "item"]},
    "default": {},
    "row_blocks": {"features": ROW_BLOCKS},
    "order_3": {"features": ROW_BLOCKS, "order": 3},
    "bpr": {"loss": "bpr"},
}

pytestmark = pytest.mark.parametrize("size", SIZES)


@cache
def split(size):
    return held_out(planted(*SIZES[size]))


@pytest.mark.parametrize("case", CASES)
def test_fit(benchmark, size, case):
    algorithm = FactorizationMachine(factors=16, epochs=4, **CASES[case])
    assert benchmark(trained, algorithm, split(size)[0], threads=2).loss < 1


def test_predict_with_row_blocks(benchmark, size):
    train, test = split(size)
    model = trained(FactorizationMachine(features=ROW_BLOCKS, epochs=1), train, threads=2)
    assert benchmark(model.predict, test.queries).std() > 0


def test_design(benchmark, size):
    train, blocks = split(size)[0], [*ROW_BLOCKS, "rated_items", "raters"]
    assert len(benchmark(Design.of, train, blocks, harness.Runtime(threads=2)).user_table.columns) == len(
        train
    )
