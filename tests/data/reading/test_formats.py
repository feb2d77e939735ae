import gzip
import json
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import harness
from files import triples, written
from harness.data.profile import profile
from harness.data.reading import ReadOptions, read
from samples import real_data

RECORDS = [
    {"user": "007", "item": 9007199254740993, "rating": 4, "time": "2024-01-31T00:00:00"},
    {"user": "b", "item": 2, "rating": 2.5, "time": "2024-02-01T00:00:00"},
    {"user": "c", "item": 2, "rating": None, "time": "2024-02-01T00:00:00"},
]
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)


def check_records(data):
    assert (triples(data), data.skipped) == ([("007", "9007199254740993", 4), ("b", "2", 2.5)], 1)
    assert np.diff(data.ratings.times) == harness.DAY


def test_json(load):
    check_records(load(LINES, "a.jsonl"))
    check_records(load(gzip.compress(LINES.encode()), "a.json.gz"))
    check_records(load(json.dumps(RECORDS, indent=2), "a.json"))
    check_records(load(LINES.replace('"item": 2', '"item": "2"', 1).replace("2.5", '"2.5"'), "a.jsonl"))


def test_json_types_may_change_after_the_first_rows(load):
    lines = [json.dumps({"user": n, "item": 1, "rating": 3}) for n in range(1200)]
    data = load("\n".join([*lines, '{"user": "x", "item": 1.0, "rating": 3.5}']), "a.jsonl")
    assert triples(data)[-2:] == [("1199", "1", 3), ("x", "1", 3.5)]


@pytest.mark.parametrize(
    "second",
    [
        {},
        {"note": 'a "quote", {and} a backslash\\'},
        {"note": None},
        {"user": 'b"é'},
        {"user": 7},
        {"item": "007"},
        {"rating": 2.5e-7},
    ],
)
def test_json_lines_of_one_form_are_read_as_the_json_module_would(load, second):
    first = {"user": "a", "note": "", "item": -1, "rating": 4.5}
    records = [first] * 1000 + [first | {"user": "b"} | second]
    data = load("".join(json.dumps(record) + "\n" for record in records), "a.jsonl")
    assert triples(data) == [(str(r["user"]), str(r["item"]), r["rating"]) for r in records[-2:]]


@pytest.mark.parametrize(
    "line", ['{"user": ', "[1]", '{"user": "d", "item": 1, "rating": "x"}', '{"a":' * 5000], ids=range(4)
)
def test_a_bad_json_line(load, line):
    with pytest.raises(harness.InputError, match=r"a\.jsonl, line 5"):
        load(f"{LINES}\n{line}\n", "a.jsonl")


def test_parquet(tmp_path, load):
    frame = pd.DataFrame(RECORDS).astype({"time": "datetime64[ns]", "user": "category"})
    frame.to_parquet(tmp_path / "a.parquet")
    check_records(read(tmp_path / "a.parquet"))
    with pytest.raises(harness.InputError, match=r"cut\.parquet cannot be read"):
        load((tmp_path / "a.parquet").read_bytes()[:-9], "cut.parquet")


def test_excel(tmp_path, load):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["See the next sheet"])
    sheet = book.create_sheet("Ratings")
    for row in (["Survey"], [], ["Date", "User", "Item", "Rating"]):
        sheet.append([None, *row])
    for each in RECORDS:
        item = each["item"] if each["item"] < 10 else str(each["item"])
        sheet.append([None, datetime.fromisoformat(each["time"]), each["user"], item, each["rating"]])
    book.save(path := tmp_path / "a.xlsx")
    check_records(read(path))
    book.copy_worksheet(sheet)["E5"] = "good"
    book.save(path)
    with pytest.raises(harness.InputError, match="`sheet` to one of 'Ratings', 'Ratings Copy'"):
        read(path)
    with pytest.raises(harness.InputError, match="sheet 'Ratings Copy', row 5: 'good'"):
        read(path, ReadOptions(sheet="Ratings Copy"))
    with pytest.raises(harness.InputError, match=r"old\.xls cannot be read"):
        load(b"\xd0\xcf\x11\xe0", "old.xls")


GRID = np.array([[5, np.nan, 3], [np.nan, np.nan, np.nan], [0, 4.5, np.nan]])
MATRIX = "Ann,5,,3\nBob,,,\nCy,0,4.5,\n"


def entries(users, items):
    return [
        (users[0], items[0], 5),
        (users[0], items[2], 3),
        (users[2], items[0], 0),
        (users[2], items[1], 4.5),
    ]


@pytest.mark.parametrize("corner", [",", "user,", "Name,", ""])
@pytest.mark.parametrize("items", [("Up", "Heat", "Big"), ("101", "102", "103")])
def test_a_matrix_with_names(load, corner, items):
    users = ["Ann", "Bob", "Cy"]
    options = {} if corner or items[0] == "Up" else {"header": True}
    data = load(f"{corner}{','.join(items)}\n{MATRIX}", **options)
    assert triples(data) == entries(users, items)
    assert list(data.ratings.catalog.user_ids) == users


def test_a_matrix_with_items_down_the_side_totals_and_remarks(load):
    text = "Movie,a,b,c,d,e,Mean,Remarks\nUp,1,,,2,,1.5,fine\nBig,,3,,,,3,fine\nTotal,1,3,0,2,0,,\n"
    assert triples(load(text)) == [("a", "Up", 1), ("d", "Up", 2), ("b", "Big", 3)]


@pytest.mark.parametrize("mark", ["-", "99", "0"])
def test_a_mark_for_holes_must_be_named(load, mark):
    text = ",Up,Heat,Big\nAnn,5,?,3\nBob,?,?,?\nCy,1,4,?\n".replace("?", mark)
    with pytest.raises(harness.InputError, match="`missing`"):
        load(text)
    assert len(load(text, missing=mark).ratings) == 4


def test_matrices_in_memory_keep_their_shape():
    there = ~np.isnan(GRID)
    sparse = scipy.sparse.coo_array((GRID[there], np.nonzero(there)), GRID.shape)
    masked = np.ma.array(np.nan_to_num(GRID), mask=~there)
    for matrix in (GRID, sparse, sparse.tocsr(), masked, GRID.astype(">f8"), pd.DataFrame(GRID)):
        data = read(matrix)
        assert triples(data) == entries("012", "012")
        assert list(data.ratings.catalog.user_ids) == list(data.ratings.catalog.item_ids) == ["0", "1", "2"]


def test_ratings_do_not_change_with_the_matrix_they_came_from():
    sparse = scipy.sparse.coo_array(np.float32([[0, 2], [3, 0]]))
    data = read(sparse)
    sparse.data[:], sparse.row[:], sparse.col[:] = 0, 0, 0
    assert triples(data) == [("0", "1", 2), ("1", "0", 3)]


def test_frames_that_are_matrices():
    frame = pd.DataFrame(GRID, ["Ann", "Bob", "Cy"], ["Up", "Heat", "Big"])
    assert triples(read(frame)) == entries(frame.index, frame.columns)
    rows = [("7", "30", 4), ("7", "31", 5), ("8", "30", 2), ("9", "32", 1)]
    long = pd.DataFrame(rows, columns=["user", "item", "rating"]).astype(int)
    assert triples(read(long.pivot(index="user", columns="item", values="rating"))) == rows
    assert triples(read(long.pivot_table(index="user", columns="item"))) == rows


def test_the_size_line_of_matrix_market_is_no_rating(load):
    text = "%%MatrixMarket matrix coordinate real general\n%\n9 9 2\n1 1 5\n2 1 3\n"
    assert triples(load(text)) == [("1", "1", 5), ("2", "1", 3)]


@pytest.mark.parametrize(
    "source",
    [
        [1, 2],
        np.ones(3),
        np.array([["a"]]),
        np.full((2, 2), np.nan),
        np.full((2, 2), np.inf),
        np.ones((30, 3)),
    ],
)
def test_what_is_no_matrix_is_refused(source):
    with pytest.raises(harness.InputError):
        read(source)


FILMS = ["1:\n30,3,2005-09-06\n31,5,2005-05-13\n", "2:\n31,4,2004-10-09\n32,1,2004-12-22\n"]


@pytest.mark.parametrize("layout", ["training_set/mv_000000{}.txt", "combined_data_{}.txt"])
def test_the_prize_layout_keeps_the_probe_out_of_training(tmp_path, layout):
    (tmp_path / "training_set").mkdir()
    for number, text in enumerate(FILMS, 1):
        written(tmp_path, layout.format(number), text)
    written(tmp_path, "probe.txt", "1:\n31\n2:\n32\n99\n")
    data = read(tmp_path)
    (fold,) = data.given
    assert triples(data.ratings.take(fold.train)) == [("30", "1", 3), ("31", "2", 4)]
    assert triples(data.ratings.take(fold.test)) == [("31", "1", 5), ("32", "2", 1)]
    assert profile(data)["first_time"] == "2004-10-09T00:00:00Z"


def test_a_film_runs_on_across_blocks(load):
    text = "".join(
        f"{film}:\r\n" + "".join(f"{n},3,2005-09-06\r\n" for n in range(60_000)) for film in (7, 8, 9)
    )
    assert load(text).ratings.item_counts.tolist() == [60_000] * 3
    with pytest.raises(harness.InputError, match="line 180004: 'x'"):
        load(text + "5,x,2005-09-06\n")


@pytest.mark.parametrize(
    ("name", "counts", "mean"),
    [
        ("ml-100k/u.data", (100_000, 943, 1682), 3.5299),
        ("ml-1m-notime/ratings.dat", (1_000_209, 6040, 3706), 3.5816),
        ("ml-latest-small/ratings.csv", (100_836, 610, 9724), 3.5016),
        ("recbole-ml-100k/ml-100k.inter", (100_000, 943, 1682), 3.5299),
        ("movietweetings/ratings.dat", (100_000, 16_554, 10_506), 7.3248),
        ("jester/jester5k.csv", (363_209, 5000, 100), 0.9159),
        ("depaulmovie/ratings.txt", (5043, 97, 79), 3.3310),
        ("frappe-libfm/frappe.validation.libfm", (57_722, 57_722, 1), None),
        ("frappe-libfm/frappe.test.libfm", (28_860, 28_860, 1), None),
        ("amazon/Magazine_Subscriptions.csv", (546, 535, 22), 3.9396),
        ("netflix-sample", (162, 162, 2), None),
    ],
)
def test_public_data_loads_without_settings(name, counts, mean):
    facts = profile(read(real_data(name)))
    assert (facts["ratings"], facts["users"], facts["items"]) == counts
    assert mean is None or facts["mean"] == pytest.approx(mean, abs=1e-4)
