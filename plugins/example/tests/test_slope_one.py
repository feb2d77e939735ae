import numpy as np
import pytest
from harness_example.slope_one import SlopeOne

import harness
from harness.conformance import parametrize_with_checks


@parametrize_with_checks(SlopeOne())
def test_keeps_the_contract(algorithm, check):
    check(algorithm)


def test_a_case_worked_by_hand():
    ratings = np.array([[5, 3, 2], [3, 4, np.nan], [np.nan, 2, 5]])
    # Item 0 leads item 1 by 0.5 among two users, and item 2 by 3 among one.
    expected = (2 * (2 + 0.5) + 1 * (5 + 3)) / 3
    assert harness.fit("slope_one", ratings).predict(2, 0) == pytest.approx([expected])
