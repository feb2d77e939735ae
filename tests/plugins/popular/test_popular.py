import numpy as np
import pytest

import harness
from harness_plugins.popular import Popular
from samples import ratings_of, trained

EVERY_ITEM = harness.Queries(users=[0, 1, 2, 0], items=[0, 1, 2, 3])


@pytest.mark.parametrize(
    ("feedback", "values", "expected"),
    [
        ("ratings", [-2, 0, 1, 5], [1, 3, 0, 0]),
        ("implicit", [1, 1, 1, 90], [1, 3, 0, 0]),
        ("labels", [1, 0, 1, 0], [0, 2, 0, 0]),
    ],
)
def test_scores_count_each_items_rows(feedback, values, expected):
    rows = ratings_of([0, 1, 2, 0], [1, 1, 1, 0], values, n_items=4, feedback=feedback)
    assert Popular().refusal(rows) is None
    assert Popular().output_for(rows) == "score"
    model = trained(Popular(), rows)
    assert model.predict(EVERY_ITEM).tolist() == expected
    queries, items = model.vectors(EVERY_ITEM)
    np.testing.assert_array_equal(queries @ items.T, [expected] * 4)


@pytest.mark.parametrize("item", [-1, 2])
def test_an_item_outside_the_model_is_refused(item):
    with pytest.raises(ValueError, match="items must be numbered"):
        trained(Popular(), ratings_of([0, 0], [0, 1], [1, 2])).predict(
            harness.Queries(users=[0], items=[item])
        )
