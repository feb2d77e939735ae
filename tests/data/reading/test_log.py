import os

import numpy as np
import pytest

import harness
from files import triples, written
from harness.data.cache import cache_folder
from harness.data.mapped import fingerprint
from harness.data.reading import ReadOptions, read
from harness.data.reading.load_cache import wait_for_writes

REPEATED = "user,item,rating,time\na,x,5,30\nb,x,3,10\na,x,1,10\na,x,3,20\n"


@pytest.mark.parametrize(("policy", "value"), [(None, 5), ("first", 1), ("mean", 3), ("sum", 9)])
def test_a_pair_rated_again(load, policy, value):
    data = load(REPEATED, duplicates=policy)
    assert sorted(triples(data)) == [("a", "x", value), ("b", "x", 3)]
    assert (data.duplicates, len(data.history)) == (2, 4)
    assert any("2 repeats" in note for note in data.notes)


def test_repeats_can_be_an_error(load):
    with pytest.raises(harness.InputError, match="user 'a' has item 'x' more than once"):
        load(REPEATED, duplicates="error")


def test_clicks_add_up(load):
    data = load("user,item\na,x\nb,x\na,x\na,x\n")
    assert (data.ratings.catalog.feedback, data.repeat_policy) == ("implicit", "sum")
    assert triples(data) == [("b", "x", 1), ("a", "x", 3)]


def sides(data):
    (fold,) = data.given
    return triples(data.ratings.take(fold.train)), triples(data.ratings.take(fold.test))


def test_a_test_file_shares_the_numbering_and_no_pair(load, tmp_path):
    test = written(tmp_path, "test.tsv", "item\tuser\trating\ny\tc\t2\nx\ta\t5\n")
    data = load("user,item,rating\na,x,1\nb,x,2\nb,x,4\n", test=test, duplicates="mean")
    assert sides(data) == ([("b", "x", 3)], [("c", "y", 2), ("a", "x", 5)])


def test_a_purchase_may_come_again_in_the_test_file(load, tmp_path):
    data = load("a,x\na,x\n", test=written(tmp_path, "test.csv", "a,x\n"))
    assert sides(data) == ([("a", "x", 2)], [("a", "x", 1)])


def test_a_test_file_must_match(load, tmp_path):
    with pytest.raises(harness.InputError, match=r"test\.csv has none"):
        load("a,x,3\n", test=written(tmp_path, "test.csv", "a,y\n"))
    with pytest.raises(harness.InputError, match="that the other lacks"):
        load("a,x,3\n", test=tmp_path / "ratings.csv")


@pytest.fixture
def large(tmp_path):
    return written(tmp_path, "large.csv", "".join(f"{n:020},{n % 50},3\n" for n in range(50_000)))


def is_mapped(data):
    array = data.ratings.values
    while isinstance(array, np.ndarray) and not isinstance(array, np.memmap):
        array = array.base
    return isinstance(array, np.memmap)


def test_a_second_load_comes_from_the_cache(large):
    first, second = read(large), read(large)
    assert (is_mapped(first), is_mapped(second)) == (False, True)
    assert fingerprint(first) == fingerprint(second)
    assert read(large, ReadOptions(columns="item,user,rating")).ratings.n_users == 50


def test_the_cache_notices_a_change_that_keeps_size_and_date(large):
    assert read(large).ratings.mean == 3
    before = large.stat()
    large.write_bytes(large.read_bytes().replace(b",3\n", b",4\n"))
    os.utime(large, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert read(large).ratings.mean == 4


def test_the_cache_notices_a_changed_attribute_table(large, tmp_path):
    for genre in ("Drama", "Western"):
        options = ReadOptions(item_attributes=written(tmp_path, "items.csv", f"item,genre\n1,{genre}\n"))
        assert list(read(large, options).ratings.catalog.item_features.names) == [f"genre={genre}"]


def test_a_damaged_or_unwritable_cache_is_only_slower(large, monkeypatch):
    expected = fingerprint(read(large))
    wait_for_writes()
    for array in cache_folder().rglob("*.npy"):
        array.write_bytes(array.read_bytes()[:140])
    assert fingerprint(read(large)) == expected
    assert is_mapped(read(large))
    monkeypatch.setenv("HARNESS_CACHE", str(large))
    assert fingerprint(read(large)) == expected
