import numpy as np
import pandas as pd
import pytest

import harness
from harness.data.repeats import settle
from samples import planted, ratings_of


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize("timed", [True, False])
@pytest.mark.parametrize("policy", ["latest", "first", "mean", "sum"])
def test_agrees_with_pandas(policy, timed, threads):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {name: rng.integers(0, top, 3000) for name, top in {"u": 90, "i": 40, "v": 9, "t": 3}.items()}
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
