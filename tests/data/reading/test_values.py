import numpy as np
import pytest

import harness
from files import triples

HEADER = "user,item,rating\n"


def column(values, header=HEADER, separator=","):
    return header.replace(",", separator) + "".join(
        f"u{n}{separator}x{separator}{value}\n" for n, value in enumerate(values)
    )


def test_empty_cells_are_skipped_and_counted(load):
    data = load(HEADER + "a,x,4\nb,x,\nc,y,NA\n,x,3\n,,\nd,x,2\n")
    assert (triples(data), data.skipped) == ([("a", "x", 4), ("d", "x", 2)], 3)
    assert (data.ratings.n_users, data.ratings.n_items) == (2, 1)


def test_small_zero_and_negative_ratings_are_kept(load):
    data = load(HEADER + "a,x,0\na,y,0\nb,x,0.05\nb,y,-9.95\nc,x,−9.95\nc,y,1e0\n")
    assert [value for *_, value in triples(data)] == [0, 0, 0.05, -9.95, -9.95, 1]
    assert data.ratings.catalog.feedback == "ratings"


def test_decimals_are_rounded_as_python_rounds_them(load):
    rng = np.random.default_rng(0)
    texts = [
        f"{value:.{places}f}"
        for value, places in zip(rng.normal(0, 1e4, 2000), rng.integers(0, 9, 2000), strict=True)
    ]
    texts += ["123456789", ".5", "5.", "-0", "0012"]
    values = load(column(texts), feedback="ratings").ratings.values
    assert values.tolist() == np.array([float(text) for text in texts], np.float32).tolist()


@pytest.mark.parametrize(
    ("texts", "separator", "options", "expected"),
    [
        (["1,234", "2,5"], ";", {}, [1.234, 2.5]),
        (["1.234", "2,5"], ";", {}, [1234, 2.5]),
        (["1,234", "2.5"], "\t", {}, [1234, 2.5]),
        (["1\u00a0234,5", "2"], ";", {}, [1234.5, 2]),
        (["1,234", "2"], "\t", {"decimal": ","}, [1.234, 2]),
        (["1.234", "2"], ",", {}, [1.234, 2]),
        (["４", "TRUE"], ",", {}, [4, 1]),
    ],
)
def test_spellings_of_numbers(load, texts, separator, options, expected):
    data = load(column(texts, separator=separator), feedback="ratings", **options)
    assert [value for *_, value in triples(data)] == expected


@pytest.mark.parametrize("text", ["1,234", "1.234"])
def test_a_mark_that_could_be_either_is_an_error(load, text):
    with pytest.raises(harness.InputError, match=f"line 3: '{text}'.*`decimal`"):
        load(column(["2", text], separator=";"))


def test_a_value_outside_the_scale(load):
    with pytest.raises(harness.InputError, match="line 3: '7' in column 'rating' is outside"):
        load(column([4, 7]), scale=[1, 5])
    assert load(column([4, 2]), scale=[1, 5]).ratings.scale == (1, 5)
    assert len(load(column([0.1, 0.7]), scale=[0.1, 0.7]).ratings) == 2


def test_ids_taken_for_ratings(load):
    ids = [1193, 661, 914, 3408, 2355]
    with pytest.raises(harness.InputError, match=r"column 'rating' holds .* look like ids"):
        load(column(ids))
    with pytest.raises(harness.InputError, match="column 'order_id' holds ids"):
        load(column([1, 2, 3], "user,item,order_id\n"), columns="rating=order_id")
    assert load(column(ids), scale="0,5000").ratings.mean == np.mean(ids)
    assert load(column([1000, 2000, 5000] * 9)).ratings.scale == (1000, 5000)


@pytest.mark.parametrize("stray", [99, -999, 45])
def test_a_stray_value_must_be_explained(load, stray):
    text = column([1, 2, 3, 4, 5] * 3 + [stray])
    with pytest.raises(harness.InputError, match=f"`missing` to {stray}"):
        load(text)
    data = load(text, missing=stray)
    assert (data.ratings.mean, data.skipped) == (3, 1)


@pytest.mark.parametrize(
    ("header", "values", "feedback", "expected"),
    [
        (HEADER, [1, 1, 1], "implicit", [1, 1, 1]),
        (HEADER, [0, 1, 1], "labels", [0, 1, 1]),
        (HEADER, [-1, 1, 1], "ratings", [-1, 1, 1]),
        ("user,item,liked\n", ["yes", "No"], "labels", [1, 0]),
        ("user,item,play_count\n", [3, 0, 5000], "implicit", [3, 5000]),
        ("user,item,price\n", [3.5, 20], "implicit", [1, 1]),
        ("user,item,transactionid\n", [3, 4], "implicit", [1, 1]),
        ("", [881250949, 891717742], "implicit", [1, 1]),
    ],
)
def test_the_kind_of_feedback(load, header, values, feedback, expected):
    rows = load(column(values, header)).ratings
    assert (rows.catalog.feedback, rows.values.tolist()) == (feedback, expected)


def test_feedback_can_be_set(load):
    assert load(column([-1, 1]), feedback="labels").ratings.values.tolist() == [0, 1]
    assert load(column([4, 5]), columns="rating=none").ratings.catalog.feedback == "implicit"
    with pytest.raises(harness.InputError, match="exactly two values"):
        load(column([1, 2, 3]), feedback="labels")
    with pytest.raises(harness.InputError, match=r"line 2: '-1'.*negative"):
        load(column([-1, 1]), feedback="implicit")
