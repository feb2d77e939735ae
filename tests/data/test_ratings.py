"""Rows that a program builds, which no reader has checked."""

import numpy as np
import pytest

import harness
from samples import ratings_of


@pytest.mark.parametrize("users", [np.array([2**32]), np.array([0.5]), np.array([2**31], np.uint32)])
def test_a_number_that_does_not_fit_is_not_taken_for_another(users):
    with pytest.raises(ValueError, match="users must be whole numbers that fit int32"):
        harness.Queries(users=users, items=[0])


def test_wider_numbers_that_fit_are_kept():
    assert harness.Queries(users=np.array([7]), items=np.array([3.0])).items.tolist() == [3]


@pytest.mark.parametrize(
    ("value", "feedback", "cause"),
    [(np.nan, "ratings", "finite"), (-np.inf, "ratings", "finite"), (0.5, "labels", "0 or 1")],
)
def test_impossible_values_are_refused_before_training(value, feedback, cause):
    rows = ratings_of([0, 1, 1], [0, 1, 0], [1, 0, value], feedback=feedback)
    with pytest.raises(harness.InputError, match=cause):
        harness.fit("fm", rows)
    with pytest.raises(harness.InputError, match=cause):
        harness.run(rows)
