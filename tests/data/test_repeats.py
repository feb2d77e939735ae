import numpy as np
import pandas as pd
import pytest

import harness
from harness.data.repeats import settle
from samples import planted, ratings_of


@pytest.mark.parametrize(("threads", "count"), [(1, 3000), (3, 300_000)])
@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("policy", ["latest", "first", "mean", "sum"])
def test_agrees_with_pandas(policy, timed, threads, count):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            name: rng.integers(0, top, count)
            for name, top in {"u": count // 30, "i": 40, "v": 9, "t": 3}.items()
        }
    )
    rows = ratings_of(frame.u, frame.i, frame.v, frame.t if timed else None)
    pairs = (frame.sort_values("t", kind="stable") if timed else frame).groupby(["u", "i"])
    expected = (pairs.head(1) if policy == "first" else pairs.tail(1)).sort_index()
    values = pairs.v.transform(policy)[expected.index] if policy in ("mean", "sum") else expected.v
    settled = settle(rows, policy, harness.Runtime(threads=threads))
    assert (settled.users.tolist(), settled.items.tolist()) == (expected.u.tolist(), expected.i.tolist())
    assert np.allclose(settled.values, values)
    assert not timed or settled.times.tolist() == expected.t.tolist()


def test_rows_without_repeats_are_not_copied():
    rows = planted()
    assert settle(rows, "latest") is rows
    assert len(settle(rows.take(slice(0)), "sum")) == 0


@pytest.mark.parametrize(
    ("users", "items"), [([0, 0, 1, 1, 1], [0, 1, 1, 0, 1]), ([0, 1, 1, 0, 1], [0, 0, 1, 1, 1])]
)
def test_a_repeat_among_sorted_rows(users, items):
    assert settle(ratings_of(users, items, [1, 2, 3, 4, 5]), "latest").values.tolist() == [1, 2, 4, 5]


def test_a_catalog_of_very_many_pairs():
    ids = harness.Ids(np.empty(0, np.uint8), np.zeros(2**25 + 1, np.int64))
    users, items = np.tile(np.random.default_rng(0).integers(0, 2**25, (2, 500)), 2)
    catalog = harness.Catalog(user_ids=ids, item_ids=ids)
    rows = harness.Ratings(users=users, items=items, values=np.arange(1000), catalog=catalog)
    assert settle(rows, "first").values.tolist() == list(range(500))
