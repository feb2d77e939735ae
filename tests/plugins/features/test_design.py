from dataclasses import replace

import numpy as np
import pandas as pd
import pydantic
import pytest
from scipy.sparse import csr_array

import harness
from harness import DAY
from harness.data.stored import pack, unpack
from harness_plugins.features import BLOCKS, Design, design
from harness_plugins.fm import FactorizationMachine
from samples import ratings_of

# User 2 and item 3 have no rows.
TRAIN = ratings_of([0, 0, 1, 0], [0, 1, 1, 2], [1, 2, 3, 4], [0, DAY, DAY + 5, 4 * DAY], n_users=3, n_items=4)


def built(train, *blocks):
    return Design.of(train, blocks, harness.Runtime())


def rows_of(design, queries, training=False):
    names = list(design.expanded(harness.Queries(users=[0], items=[0])).names)
    return [
        {names[column]: round(float(row[column]), 3) for column in np.flatnonzero(row)}
        for row in design.matrix(queries, training).toarray()
    ]


def asked(users, items=None, times=None):
    return harness.Queries(users=users, items=np.zeros(len(users)) if items is None else items, times=times)


def table(**columns):
    """NaN is an absent entry."""
    frame = pd.DataFrame(columns)
    rows, places = np.nonzero(frame.notna().to_numpy())
    matrix = csr_array((frame.to_numpy(float)[rows, places], (rows, places)), frame.shape)
    return harness.Features(
        starts=matrix.indptr,
        columns=matrix.indices,
        values=matrix.data,
        names=harness.Ids.of(columns),
        groups=np.arange(len(columns)),
        group_names=tuple(columns),
    )


def scaled(trained_on, asked_about):
    train = ratings_of(np.arange(len(trained_on)), np.zeros(len(trained_on), int), np.ones(len(trained_on)))
    queries = replace(asked(np.zeros(len(asked_about))), features=table(x=asked_about))
    return built(replace(train, features=table(x=trained_on)), "context").matrix(queries).toarray().ravel()


def test_ids_and_partners_come_from_training_rows():
    design = built(TRAIN, "user", "item", "rated_items", "raters")
    assert rows_of(design, asked([0, 1, 2], [1, 3, 3])) == [
        {"user=0": 1, "item=1": 1, "rater=0": 0.707, "rater=1": 0.707}
        | {f"rated={n}": 0.577 for n in range(3)},
        {"user=1": 1, "rated=1": 1},
        {},
    ]
    assert design.expanded(harness.Queries(users=[0], items=[0])).group_names == (
        "user",
        "item",
        "rated",
        "rater",
    )


def test_shared_blocks_are_stored_once_even_where_a_pair_repeats():
    train = replace(ratings_of([0, 0, 0], [0, 0, 1], [1, 2, 3]), features=table(x=[1, 2, 3]))
    shared = built(train, "rated_items").user_table
    assert (len(shared), shared.columns.tolist()) == (1, [0, 1])


def test_a_day_without_training_rows_has_no_feature():
    rows = rows_of(built(TRAIN, "day"), asked([0] * 4, times=[2 * DAY - 1, 2 * DAY, -1, 9 * DAY]))
    assert rows == [{"day=1970-01-02": 1}, {}, {}, {}]


def test_months_are_standardised_and_hold_outside_the_training_dates():
    months = built(TRAIN, "months").matrix(asked([0] * 3, times=[-999 * DAY, 3 * DAY, 999 * DAY]))
    np.testing.assert_allclose(months.toarray().ravel(), [-1, 1, 5 / 3], atol=1e-5)


def test_a_training_row_is_never_its_own_last_item():
    rows = rows_of(built(TRAIN, "last_item"), TRAIN.queries, training=True)
    assert rows == [{}, {"last_item=0": 1}, {}, {"last_item=1": 1}]


def test_a_query_gets_its_own_users_last_item_up_to_its_time():
    design = built(TRAIN, "last_item")
    rows = rows_of(design, asked([0, 0, 0, 1, 2], times=[-1, 3 * DAY, 4 * DAY, DAY, 9 * DAY]))
    assert rows == [{}, {"last_item=1": 1}, {"last_item=2": 1}, {}, {}]
    assert rows_of(design, asked([0])) == [{"last_item=2": 1}]


@pytest.mark.parametrize(
    ("trained_on", "asked_about", "expected"),
    [
        pytest.param([1e6 - 2, 1e6 + 2], [1e6 + 1, 5e6], [0.5, 1], id="standardised and clipped"),
        pytest.param([1990, 2000, np.nan], [np.nan, 2000], [0, 1], id="an absent year is the mean"),
        pytest.param([1, 3, np.nan], [np.nan, 0, 3], [-2, -2, 1], id="an absent count is zero"),
        pytest.param([2, 8] + [np.nan] * 9, [4, np.nan], [0.5, 0], id="a rare number stays sparse"),
        pytest.param([1e6, 1e6], [1e6], [1], id="a constant"),
        pytest.param([1, np.nan], [1, np.nan], [1, 0], id="a category"),
        pytest.param([np.nan, np.nan], [1, 7], [0, 0], id="never seen"),
    ],
)
def test_numbers_are_scaled_by_the_training_rows(trained_on, asked_about, expected):
    np.testing.assert_allclose(scaled(trained_on, asked_about), expected, atol=1e-6)


def test_a_cold_item_keeps_its_attributes_and_does_not_set_their_scale():
    attributes = table(year=[1990, 1995, 2000, 3000], rare=[np.nan, np.nan, np.nan, 1])
    train = replace(TRAIN, catalog=replace(TRAIN.catalog, item_features=attributes))
    rows = rows_of(built(train, "attributes"), asked([0, 0], [0, 3]))
    assert rows == [{"item.year": -1.225}, {"item.year": 1.225}]


def test_a_design_survives_saving():
    design = built(replace(TRAIN, features=table(x=[1, 2, 3, 5])), *BLOCKS)
    assert rows_of(unpack(*pack(design)), TRAIN.queries) == rows_of(design, TRAIN.queries)


def test_context_of_another_width_is_an_error():
    design = built(replace(TRAIN, features=table(x=[1, 2, 3, 5])), "context")
    with pytest.raises(harness.InputError, match="knows 1 features, and these rows have 2"):
        design.matrix(replace(asked([0]), features=table(x=[1], y=[1])))


def test_too_large_an_expansion_is_refused(monkeypatch):
    monkeypatch.setattr(design, "_MOST_EXPANDED_ENTRIES", 9)
    with pytest.raises(harness.InputError, match="10 entries"):
        built(TRAIN, "rated_items").matrix(TRAIN.queries)


@pytest.mark.parametrize(
    ("features", "message"), [(["user", "iten"], "Did you mean 'item'"), ([], "at least one"), (3, "unknown")]
)
def test_wrong_block_names_are_refused(features, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        FactorizationMachine(features=features)


@pytest.mark.parametrize(
    ("block", "reason"), [("day", "times"), ("last_item", "times"), ("attributes", "attributes")]
)
def test_a_block_that_the_data_lacks_is_refused(block, reason):
    refusal = FactorizationMachine(features=["user", block]).refusal(replace(TRAIN, times=None))
    assert f"'{block}'" in refusal
    assert reason in refusal.partition(":")[2]


def test_auto_takes_only_what_the_data_has():
    plain = replace(TRAIN, features=table(x=[1, 2, 3, 5]), catalog=replace(TRAIN.catalog, has_ids=False))
    assert FactorizationMachine().blocks(plain) == ("context",)
    assert FactorizationMachine().blocks(TRAIN) == ("user", "item", "rated_items", "raters")
