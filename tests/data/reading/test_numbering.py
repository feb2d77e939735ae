from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import harness
from files import triples, written
from harness.data.reading import ReadOptions, read
from harness.data.reading.turns import in_turns

RNG = np.random.default_rng(0)
#: Around each length and size at which ids are stored in another way.
INTEGERS = np.concatenate(
    [
        np.arange(-3, 3000),
        10**7 + np.arange(-900, 900),
        RNG.integers(-(2**63), 2**63, 3000),
        [-(2**63), 2**63 - 1],
    ]
)
TEXTS = np.array(
    [
        *map(str, INTEGERS),
        *(f"{n:0{width}}" for n in range(100) for width in range(3, 20)),
        *("x" * before + "y" + "x" * after for before in range(40) for after in range(40)),
    ],
    object,
)


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr("harness.data.reading.table._CELLS_PER_PIECE", 36_000)
    monkeypatch.setattr("harness.data.reading.formats.blocks._BLOCK_BYTES", 100_000)
    monkeypatch.setattr("harness.data.reading.formats.frames._MOST_CELLS_AT_ONCE", 30_000)


def sources(frame, folder):
    frame.to_csv(folder / "a.csv", index=False)
    frame.to_json(folder / "a.jsonl", orient="records", lines=True)
    for size in (9000, 25_000):
        frame.to_parquet(folder / f"{size}.parquet", row_group_size=size)
    return [frame, frame.astype({"user": "category", "item": "category"}), *folder.iterdir()]


@pytest.mark.parametrize("ids", [INTEGERS, TEXTS], ids=["integers", "texts"])
def test_ids_are_numbered_as_they_first_appear_from_any_source_on_any_threads(tmp_path, ids):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame(
        {"user": rng.choice(ids, 30_000), "item": rng.choice(ids[-50:], 30_000), "rating": 3}
    )
    (users, user_ids), (items, item_ids) = (
        pd.factorize(frame[side].astype(str)) for side in ("user", "item")
    )
    for source in sources(frame, tmp_path):
        for threads in (1, 4):
            rows = read(source, runtime=harness.Runtime(threads=threads)).history
            assert np.array_equal(rows.users, users) and np.array_equal(rows.items, items)
            assert (list(rows.catalog.user_ids), list(rows.catalog.item_ids)) == (
                list(user_ids),
                list(item_ids),
            )


def test_an_integer_and_its_digits_are_one_id(tmp_path):
    frame = pd.DataFrame({"user": [7, -7, 10**12], "item": 1, "rating": 3})
    test = written(tmp_path, "test.csv", f"{10**12},2,4\n-7,2,4\n7,2,4\n07,2,4\n")
    rows = read(frame, ReadOptions(test=test)).ratings
    assert rows.users.tolist() == [0, 1, 2, 2, 1, 0, 3]


@pytest.mark.parametrize(
    "users",
    [
        pd.Categorical(["1", None, " 2", "1"]),
        pd.Categorical(["1", "", "2", "1"]),
        pd.Categorical([1, None, 2, 1]),
        pd.array([1, None, 2, 1], "Int8"),
        [1.0, np.nan, 2.0, 1.0],
    ],
)
def test_rows_without_an_id_are_skipped_whatever_its_type(users):
    data = read(pd.DataFrame({"user": users, "item": list("abcd"), "rating": 3}))
    assert (triples(data), data.skipped) == ([("1", "a", 3), ("2", "c", 3), ("1", "d", 3)], 1)


def test_ids_from_beyond_two_gigabytes_into_a_column():
    text = np.zeros(2**31 + 2, np.uint8)
    text[-2:] = list(b"ab")
    users = pa.LargeStringArray.from_buffers(
        3, pa.py_buffer(np.array([0, 2**31, 2**31 + 1, 2**31 + 2])), pa.py_buffer(text)
    )
    frame = pd.DataFrame({"user": pd.arrays.ArrowExtensionArray(users[1:]), "item": 1, "rating": 3})
    assert triples(read(frame)) == [("a", "1", 3), ("b", "1", 3)]


@pytest.mark.parametrize("kind", ["str", "category"])
def test_only_the_foot_of_a_table_can_be_a_total(kind):
    users = ["a"] * 11_999 + ["sum"] + ["b"] * 5 + ["Total"]
    data = read(pd.DataFrame({"user": pd.Series(users, dtype=kind), "item": range(len(users)), "rating": 3}))
    assert (list(data.ratings.catalog.user_ids), data.skipped) == (["a", "sum", "b"], 1)


@pytest.mark.parametrize("where", ["drawing", "task", "stage"])
def test_threads_stop_at_the_earliest_error(where):
    def checked(place, n):
        if place == where and n >= 50:
            raise ValueError(n)
        return n

    seen = []
    tasks = (partial(checked, "task", checked("drawing", n)) for n in range(10**9))
    with pytest.raises(ValueError, match=r"^50$"):
        in_turns(tasks, [lambda n: checked("stage", n), seen.append], harness.Runtime(threads=4))
    assert seen == list(range(50))
