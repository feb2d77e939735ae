from datetime import date

import numpy as np
import pytest

import harness
from files import feature_rows, triples, written
from harness.data.filters import Filters
from samples import planted

LOG = """user,item,rating,date
a,x,5,2020-01-01 12:00
a,y,2,2020-01-02 23:59
b,x,4,2020-01-02 00:00
b,y,3,2020-01-03 00:00
c,y,4,2020-01-04 00:00
c,z,5,2020-01-05 00:00
a,x,1,2020-01-06 00:00
"""


def filtered(data, seed=0, **settings):
    return Filters(**settings).apply(data, harness.Runtime(seed))


def test_no_filter_changes_nothing(load):
    data = load(LOG)
    assert filtered(data) is data


def test_fewest_ratings_hold_for_users_and_items_at_once(load, tmp_path):
    items = written(tmp_path, "items.csv", "item,kind\nz,new\ny,old\n")
    data = filtered(load(LOG, item_attributes=items), min_user_ratings=2, min_item_ratings=2)
    assert sorted(triples(data)) == [("a", "x", 1), ("a", "y", 2), ("b", "x", 4), ("b", "y", 3)]
    assert (list(data.ratings.catalog.user_ids), data.duplicates) == (["a", "b"], 1)
    assert feature_rows(data.ratings.catalog.item_features) == [{}, {"kind=old": 1}]


def test_dates_are_whole_days_and_later_ratings_do_not_reach_back(load):
    data = load(LOG)
    assert triples(filtered(data, until="2020-01-02")) == [("a", "x", 5), ("a", "y", 2), ("b", "x", 4)]
    assert len(filtered(data, since=date(2020, 1, 2), until="2020-01-03T01:59+02:00").ratings) == 2


def test_likes(load):
    data = filtered(load(LOG, scale="1,5"), like_threshold=4)
    assert triples(data) == [("b", "x", 1), ("c", "y", 1), ("c", "z", 1)]
    assert (data.ratings.catalog.feedback, data.history) == ("implicit", None)


def test_a_sample_keeps_whole_users_and_their_folds():
    rows = planted()
    high = rows.values > 4
    data = harness.Data(rows, (harness.Fold(~high, high),))
    sample, again, other = (filtered(data, seed, sample_users=20) for seed in (1, 1, 2))
    users = set(sample.ratings.catalog.user_ids)
    assert len(users) == 20
    assert (
        triples(sample)
        == [row for row in triples(data) if row[0] in users]
        == triples(again)
        != triples(other)
    )
    assert np.array_equal(sample.given[0].test, sample.ratings.values > 4)


def test_filters_that_cannot_apply(load):
    with pytest.raises(harness.InputError, match=r"min_user_ratings: 9\) leave none"):
        filtered(load(LOG), min_user_ratings=9)
    with pytest.raises(harness.InputError, match="leave none"):
        filtered(load(LOG), since="2030-01-01", like_threshold=3, sample_users=2)
    with pytest.raises(harness.InputError, match="need times"):
        filtered(load("a,x,3\n"), since="2020-01-01")
    for settings in ({"since": 2020}, {"since": "2021-01-01", "until": "2020-01-01"}):
        with pytest.raises(ValueError, match=r"date such as|after"):
            Filters(**settings)
