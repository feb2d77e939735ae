from datetime import UTC, date, datetime, timedelta, timezone

import numpy as np
import pandas as pd
import pytest

import harness
from files import written
from harness.data.reading import read, times_of

MOMENTS = [datetime(2024, 2, 1, 0, 5, tzinfo=UTC), datetime(1999, 12, 31, 13, 30, tzinfo=UTC)]


def microseconds(moments):
    return [(moment - datetime.fromtimestamp(0, UTC)) // timedelta(microseconds=1) for moment in moments]


def table(times):
    return "user\titem\trating\tdate\n" + "".join(f"{n}\tx\t3\t{time}\n" for n, time in enumerate(times))


@pytest.mark.parametrize(
    "pattern",
    [
        "%Y-%m-%dT%H:%M:%S",
        "%Y-%m-%d %H:%M:%SZ",
        "%Y-%m-%d %H:%M:%S.000000000 UTC",
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y, %H:%M:%S",
        "%d-%b-%y %H:%M",
        "%B %d, %Y %H:%M",
        "%a, %d %b %Y %H:%M:%S GMT",
        "%a %b %d %H:%M:%S +0000 %Y",
        "%Y%m%d%H%M%S",
    ],
)
def test_spellings_of_dates(load, pattern):
    texts = [moment.strftime(pattern) for moment in MOMENTS]
    assert load(table(texts)).ratings.times.tolist() == microseconds(MOMENTS)
    assert times_of(texts).tolist() == microseconds(MOMENTS)


@pytest.mark.parametrize("per_second", [1, 1000, 10**6, 10**9])
def test_numbers_keep_their_exact_order(load, per_second):
    step = max(1, per_second // 10**6)
    counts = [978300760 * per_second + n * step for n in (2, 0, 1)]
    assert load(table(counts)).ratings.times.tolist() == [count * 10**6 // per_second for count in counts]


def test_fractions_steps_and_spreadsheet_days(load):
    assert load(table(["978300760.25", "978300760"])).ratings.times.tolist() == [
        978300760250000,
        978300760000000,
    ]
    assert load(table([3, 1, 2])).ratings.times.tolist() == [3_000_000, 1_000_000, 2_000_000]
    assert load(table(["45323.003472222", "36525.5625"])).ratings.times.tolist() == microseconds(MOMENTS)


def test_years_are_years_and_spans_are_refused(load):
    assert load(table([1970, 1971])).ratings.times.tolist() == [0, 365 * harness.DAY]
    with pytest.raises(harness.InputError, match="span of time"):
        times_of(pd.period_range("2020-01", periods=2, freq="M"))


def test_zones_may_be_mixed(load):
    texts = ["2024-02-01T05:35:00+05:30", "2024-02-01 00:05", "2024-01-31T19:05-0500", "2024-02-01T00:05Z"]
    assert load(table(texts)).ratings.times.tolist() == microseconds(MOMENTS[:1]) * 4


def test_day_or_month_first_is_never_guessed(load):
    text = table(["01/01/2024", "01/02/2024"])
    with pytest.raises(harness.InputError, match=r"line 3: '01/02/2024'.*`date_format`"):
        load(text)
    for date_format, days in (("day-first", 31), ("month-first", 1), ("%d/%m/%Y", 31)):
        assert np.diff(load(text, date_format=date_format).ratings.times) == days * harness.DAY


def test_one_late_date_settles_the_order_for_both_files(load, tmp_path):
    test = written(tmp_path, "test.tsv", table(["02/01/2024"] * 1500 + ["02/13/2024"]).replace("x", "y"))
    assert load(table(["02/01/2024"]), test=test).ratings.times[0] == times_of(["2024-02-01"])[0]


@pytest.mark.parametrize(
    "text", ["2023-02-29", "2024-01-01 25:00", "soon", "24-01-15", "2024-01-01 10:00 EST", "5"]
)
def test_what_is_no_date_is_an_error(load, text):
    with pytest.raises(harness.InputError, match=f"line 4: '{text}'"):
        load(table(["2024-01-01", "2024-01-02", text]))


def test_orders_that_contradict_each_other(load):
    with pytest.raises(harness.InputError, match="line 3: '01/13/2024'"):
        load(table(["13/01/2024", "01/13/2024"]))


@pytest.mark.parametrize("times", [["2024-01-02", "", "2024-01-01"], [20, "", 10]])
def test_a_row_without_a_time_keeps_its_rating(load, times):
    data = load(table(times))
    assert data.ratings.times[1] == data.ratings.times[2] < data.ratings.times[0]
    assert any("earliest time" in note for note in data.notes)


def test_a_date_and_a_time_of_day_in_two_columns(load):
    data = load("user,item,rating,date,time\na,x,1,2024-02-01,00:05\nb,x,2,1999-12-31,13:30\n")
    assert data.ratings.times.tolist() == microseconds(MOMENTS)


def test_a_duration_is_not_a_time(load):
    assert load("user,item,rating,play time\na,x,1,30\n").ratings.times is None


def test_typed_times():
    tokyo = [moment.astimezone(timezone(timedelta(hours=9))) for moment in MOMENTS]
    naive = pd.to_datetime(MOMENTS).tz_localize(None)
    for values in (tokyo, naive, naive.to_numpy(), [moment.timestamp() for moment in MOMENTS]):
        assert times_of(values).tolist() == microseconds(MOMENTS)
        frame = pd.DataFrame({"user": [1, 2], "item": 1, "rating": 3, "time": values})
        assert read(frame).ratings.times.tolist() == microseconds(MOMENTS)
    assert times_of(date(1970, 1, 2)).tolist() == [harness.DAY]
    with pytest.raises(harness.InputError, match="position 1"):
        times_of([1, None])


@pytest.mark.parametrize("unit", ["D", "s"])
def test_iso_times_agree_with_numpy(unit):
    first, last = np.array(["0001-01-01", "9999-12-31T23:59:59"], "datetime64[s]").astype(np.int64)
    moments = np.random.default_rng(0).integers(first, last, 20_000).astype("datetime64[s]")
    moments = moments.astype(f"datetime64[{unit}]")
    assert np.array_equal(times_of(moments.astype(str)), moments.astype("datetime64[us]").astype(np.int64))


@pytest.mark.parametrize(
    "time",
    [
        "2023-02-29",
        "1900-02-29",
        "2024-04-31",
        "2024-13-01",
        "2024-00-10",
        "2024-01-00",
        "2024-01-01 10:60:00",
        "0000-01-01",
    ],
)
def test_a_time_that_never_was_is_refused(time):
    with pytest.raises(harness.InputError, match="position 1"):
        times_of(["2024-02-29", time])


def test_a_typed_time_past_the_limit_is_refused():
    with pytest.raises(harness.InputError, match=r"position 1: '33658-.* years 1 to 9999"):
        times_of(np.array([0, 10**12], "datetime64[s]"))
