import pandas as pd
import pytest

import harness
from files import triples
from harness.data.reading import id_numbers, read

BODY = "7,30,4\n8,30,2\n7,31,5\n"
ROWS = [("7", "30", 4), ("8", "30", 2), ("7", "31", 5)]


def test_columns_are_found_by_name_in_any_order_and_case(load):
    data = load("Timestamp,Rating,Movie ID,USER_ID\n978300762,4,30,7\n978300760,2,30,8\n978300761,5,31,7\n")
    assert triples(data) == ROWS
    assert data.ratings.times.tolist() == [n * harness.SECOND for n in (978300762, 978300760, 978300761)]


@pytest.mark.parametrize(
    "header",
    [
        "User-ID,ISBN,Book-Rating",
        "reviewerID,asin,overall",
        "user_id:token,item_id:token,rating:float",
        "Usuário,Película,Rating (1-5)",
        "用户,电影,评分",
        "# user,item,rating",
        "who,what,how much",
        "user,item,sterne",
        "name,movie,stars",
    ],
)
def test_usual_headers(load, header):
    assert triples(load(f"{header}\n{BODY}")) == ROWS


@pytest.mark.parametrize("header", [",user,item,rating", "id,who,what,score", "user,item,rating"])
def test_a_column_of_row_numbers_is_left_out(load, header):
    assert triples(load(f"{header}\n0,7,30,4\n1,8,30,2\n2,7,31,5\n")) == ROWS


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("", "item,user,rating"),
        ("", {"user": 2, "item": 1}),
        ("a,b,c\n", "user=B,item=a"),
        ("a,b,c\n", ["b", "a", "c"]),
        ("user,item,rating\n", ["item", "user", "rating"]),
    ],
)
def test_columns_can_be_set(load, header, columns):
    assert triples(load(header + BODY, columns=columns)) == [
        (item, user, value) for user, item, value in ROWS
    ]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (
            "user,item,rating\n" + BODY,
            {"columns": "rating=ratng"},
            "no column 'ratng'.*Did you mean 'rating'",
        ),
        ("user,item,rating\n" + BODY, {"context": "rating", "columns": "rating=3"}, "two roles"),
        ("user,item,rating,rating\n1,2,3,4\n", {}, "'rating', 'rating' could be the rating"),
        ("user,item,food,service\n1,2,3,4\n", {}, "'food', 'service'"),
        ("0,7,30,4\n1,8,31,4\n2,7,32,5\n", {}, "the rating could be column 3 or 4"),
        ("5 3 0 1\n4 0 0 1\n1 1 0 5\n", {}, "For a matrix, set `layout`"),
        ("user,item\na,x\nuser,item\nb,x\n", {}, "header .* among its rows"),
        ('{"user": [1, 2], "item": [1, 2]}', {}, "is not one id"),
        ("a,b,c,d,e\nx,y,1,z,w\n", {}, "`columns`"),
        ("4.5,7,30\n3,8,30\n", {}, "column '1' has holes or fractions"),
    ],
)
def test_doubt_about_columns_is_an_error(load, text, options, message):
    with pytest.raises(harness.InputError, match=message):
        load(text, **options)


def test_ids_are_opaque(load):
    ids = ["007", "7", "NA", "9007199254740992", "9007199254740993", "用户1", "7.0", "1e3"]
    ids += ["0", "00", "9", "10", "9999999", "0000000", "10000000", "1:", "/1"]
    data = load("user,item,rating\n" + "".join(f"{each},{item},3\n" for item in "xy" for each in ids))
    assert list(data.ratings.catalog.user_ids) == ids
    assert data.ratings.users.tolist() == list(range(len(ids))) * 2
    assert id_numbers(data.ratings.catalog.user_ids, ids[::-1]).tolist() == list(range(len(ids)))[::-1]


def test_one_id_in_two_spellings(load):
    ids = load("user,item,rating\nZo\u00eb,1.0,3\nZoe\u0308,2,4\n Ann ,1,5\n").ratings.catalog
    assert (list(ids.user_ids), list(ids.item_ids)) == (["Zo\u00eb", "Ann"], ["1.0", "2"])
    assert id_numbers(ids.item_ids, [1, 2.0, 3]).tolist() == [0, 1, -1]


def test_ids_that_differ_in_case_stay_apart_with_a_note(load):
    data = load("user,item,rating\nBo,x,1\nAnn,x,3\nann,x,4\n")
    assert data.ratings.n_users == 3
    assert any("'Ann' and 'ann'" in note for note in data.notes)


def test_ids_that_lost_digits_are_refused(load):
    with pytest.raises(harness.InputError, match=r"'9\.0072E\+15'.*rounded"):
        load("user,item,rating\n9.0072E+15,x,3\n")
    with pytest.raises(harness.InputError, match="too long for a float"):
        read(pd.DataFrame({"user": [2.0**53], "item": [1], "rating": [3]}))


@pytest.mark.parametrize("kind", [int, float, str, "category", "Int64", object])
def test_a_frame_is_numbered_like_a_file(load, kind):
    frame = pd.DataFrame({"user": [7, 8, 7], "item": [30, 30, 31], "rating": [4, 2, 5]}).astype(kind)
    rows, from_file = read(frame).ratings, load(BODY).ratings
    assert triples(rows) == ROWS
    assert (rows.users.tolist(), rows.items.tolist()) == (from_file.users.tolist(), from_file.items.tolist())
    assert id_numbers(rows.catalog.user_ids, [8, "8", 8.0, "9", None]).tolist() == [1, 1, 1, -1, -1]


def test_frames_with_an_index_or_without_names():
    frame = pd.DataFrame({"user": [7, "8", 7.0], "item": [30, 30, 31], "rating": [4, 2, 5]})
    assert triples(read(frame.set_index(["user", "item"]))) == ROWS
    assert triples(read(pd.DataFrame(frame.to_numpy()))) == ROWS
