import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.native import Runtime, balanced_bounds, count_keys, group_by, padded_rows, random_rows


@pytest.mark.parametrize(("rows", "threads"), [(0, 2), (17, 1), (350_000, 3)])
def test_group_by_is_a_stable_sort(rows, threads):
    keys = np.random.default_rng(0).integers(0, 50, rows, np.int32)
    columns = [np.arange(rows, dtype=dtype) for dtype in (np.float32, np.int64)]
    starts, grouped = group_by(keys, 52, columns, Runtime(threads=threads))
    assert (np.diff(starts) == np.bincount(keys, minlength=52)).all()
    for column in grouped:
        assert (column == np.argsort(keys, kind="stable")).all()


@pytest.mark.parametrize("key", [-1, 3])
def test_a_key_out_of_range_is_refused(key):
    with pytest.raises(IndexError):
        count_keys(np.array([key], np.int32), 3)


@settings(derandomize=True, database=None, deadline=None)
@given(st.lists(st.integers(0, 100), min_size=1), st.integers(1, 12))
def test_balanced_runs_cover_everything_about_equally(loads, parts):
    bounds = balanced_bounds(np.array(loads), parts)
    assert (bounds[0], bounds[-1]) == (0, len(loads))
    assert len(bounds) - 1 <= parts
    assert np.add.reduceat(loads, bounds[:-1]).max() <= sum(loads) / parts + max(loads)


def test_rows_are_aligned_and_padded():
    rows = padded_rows(3, 17)
    assert (rows.shape, rows.ctypes.data % 64) == ((3, 32), 0)


def test_random_rows_have_their_moments_and_leave_cold_rows_zero():
    counts = np.arange(5000) % 100
    rows = random_rows(counts, 20, Runtime(3, 2), 1, std=0.1, mean=2)
    assert not rows[counts == 0].any()
    assert not rows[:, 20:].any()
    drawn = rows[counts > 0, :20]
    assert (drawn.mean(), drawn.std()) == pytest.approx((2, 0.1), abs=2e-3)
    assert (rows == random_rows(counts, 20, Runtime(3, 1), 1, std=0.1, mean=2)).all()


def test_threads_keep_order_may_nest_and_pass_errors_on():
    runtime = Runtime(threads=3)
    assert runtime.map(lambda n: sum(runtime.map(int, n)), 30) == [n * (n - 1) // 2 for n in range(30)]
    with pytest.raises(ZeroDivisionError):
        runtime.map(lambda n: 1 / (n - 7), 30)
