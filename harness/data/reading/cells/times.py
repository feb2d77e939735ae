"""Dates and times, however they are spelt, as microseconds since 1970 in UTC."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.ratings import DAY, SECOND
from harness.data.reading.cells import _digits
from harness.data.reading.cells.arrays import Cells, as_array, as_text, buffers_of, matches, tidy
from harness.data.reading.cells.numbers import has_no_value, plain_numbers, sample_numbers, to_numbers
from harness.data.reading.table import head_of

#: Stands for an empty cell. It is also NumPy's "not a time".
NO_TIME = np.iinfo(np.int64).min

#: For each unit of a numeric time: its length in microseconds, and how to describe it.
UNITS: dict[str, tuple[float, str]] = {
    "s": (SECOND, "seconds since 1970"),
    "ms": (1000, "milliseconds since 1970"),
    "us": (1, "microseconds since 1970"),
    "ns": (0.001, "nanoseconds since 1970"),
    "excel": (DAY, "a spreadsheet's day numbers"),
}
ORDERS = ("day-first", "month-first")

_EXCEL_1970, _EXCEL_2100 = 25_569, 73_051
_EARLIEST, _LATEST = (int(np.datetime64(day, "us").astype(np.int64)) for day in ("0001-01-01", "9999-12-31"))
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_YEAR_LAST = r"^(?P<a>\d\d?)[-/., ]+(?P<b>\d\d?)[-/., ]+\d\d"
_DATE_AND_TIME = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 年]+(?P<b>\d\d?|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 月]+"
    r"(?P<c>\d{1,4})日?"
    r"(?:(?:t|,? +| at )(?P<hour>\d\d?):(?P<minute>\d\d)"
    r"(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d{1,6})\d*)?)?"
    r" ?(?P<half>[ap]m)? ?(?:z|utc|gmt)?(?:(?P<sign>[-+])(?P<zone_hour>\d\d?):?(?P<zone_minute>\d\d)?)?)?$"
)
_SAY_HOW = "Set `date_format` to a pattern such as '%d/%m/%Y %H:%M', or to a unit: s, ms, us, ns or excel."


def guess_format(head: Sequence[str], headed: bool) -> str | None:
    """The unit or pattern of times that are written as one number; None for other times.

    Years and a spreadsheet's days are looked for only under a header, as counts of steps look the same.
    """
    numbers = sample_numbers(head)
    if not numbers:
        return None
    for digits, pattern in (("", "%Y%m%d"), (r"[0-2]\d[0-5]\d[0-5]\d", "%Y%m%d%H%M%S")):
        if all(re.fullmatch(_COMPACT_DATE + digits, f"{number:.0f}") for number in numbers):
            return pattern
    if headed and all(number in range(1900, 2100) for number in numbers):
        return "%Y"
    if headed and min(numbers) >= _EXCEL_1970 and max(numbers) <= _EXCEL_2100:
        return "excel"
    # 1e11 is the year 5138 in seconds, and 1973 in milliseconds.
    largest = max(map(abs, numbers))
    return next((unit for unit, below in (("s", 1e11), ("ms", 1e14), ("us", 1e17)) if largest < below), "ns")


def has_year_last(head: Sequence[str]) -> bool:
    return any(map(re.compile(_YEAR_LAST).match, head))


def order_shown(pieces: Iterable[Cells]) -> str | None:
    """Day-first or month-first, as soon as a date can be only one of them."""
    for cells in pieces:
        parts = pc.extract_regex(cells.distinct()[0].array, _YEAR_LAST).drop_null()
        for order, field in zip(ORDERS, parts.flatten(), strict=True):
            if (field.cast(pa.int64()).to_numpy() > 12).any():
                return order
    return None


def times_of(values: Any, date_format: str | None = None) -> NDArray[np.int64]:
    """Numbers, texts, dates or datetimes, read as they would be in a file."""
    cells = Cells(tidy(as_array(values)), "times", lambda row: f"position {row}")
    if date_format is None:
        head = head_of(cells.array[:1000])
        date_format = order_shown([cells]) if has_year_last(head) else guess_format(head, headed=False)
    times = to_times(cells, date_format)
    cells.refuse(times == NO_TIME, "is empty.")
    return times


def to_times(
    cells: Cells, date_format: str | None, decimal: str | None = ".", missing: Collection[str] | None = None
) -> NDArray[np.int64]:
    """Times without a zone are taken as UTC. An empty cell gives NO_TIME."""
    kind = cells.array.type
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _microseconds(
            cells, cells.array.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
        )
    if pa.types.is_duration(kind) or isinstance(kind, pa.BaseExtensionType):
        cells.refuse([True] * len(cells.array), "is a span of time, not a moment.")
    if date_format in UNITS:
        return _from_numbers(cells, date_format, decimal, missing)
    if date_format is None and kind == pa.string():
        times = np.empty(len(cells.array), np.int64)
        if _digits.parse_times(*buffers_of(as_text(cells.array)), times):
            return times
        for zone in (None, "UTC"):
            with suppress(pa.ArrowInvalid):
                # A cast that fails is slow, as it goes on to the end, so the first cell is tried alone.
                cells.array[:1].cast(pa.timestamp("us", zone))
                return _microseconds(cells, cells.array.cast(pa.timestamp("us", zone)))
    distinct, codes = cells.distinct()
    if date_format is None or date_format in ORDERS:
        times = _from_text(distinct, date_format)
    else:
        times = _from_pattern(distinct, date_format)
    empty = has_no_value(distinct.array, missing)
    read_as = f" that fits '{date_format}'" if date_format else ""
    distinct.refuse((times == NO_TIME) & ~empty, f"is not a date{read_as}. {_SAY_HOW}")
    return np.where(empty, NO_TIME, times)[codes]


def _microseconds(cells: Cells, timestamps: Any) -> NDArray[np.int64]:
    times = timestamps.to_numpy(zero_copy_only=False).view(np.int64)
    if (outside := (times >= _LATEST + DAY) | ((times < _EARLIEST) & (times != NO_TIME))).any():
        # Python has no such dates, so they are quoted as NumPy writes them.
        shown = pa.array(times.view("datetime64[us]").astype(str))
        replace(cells, array=shown).refuse(outside, "is not in the years 1 to 9999.")
    return times


def _from_numbers(
    cells: Cells, unit: str, decimal: str | None, missing: Collection[str] | None
) -> NDArray[np.int64]:
    length = UNITS[unit][0]
    # Whole numbers stay exact, even past 2**53.
    counts = plain_numbers(cells.array, np.int64)
    if counts is None or missing:
        counts = to_numbers(cells, decimal, missing, np.float64)
    if unit == "excel":
        counts = counts - _EXCEL_1970
    cells.refuse(
        (counts < int(_EARLIEST / length)) | (counts > int(_LATEST / length)),
        f"is not a time in {UNITS[unit][1]}. {_SAY_HOW}",
    )
    if counts.dtype == np.int64:
        return counts // 1000 if unit == "ns" else counts * int(length)
    # A spreadsheet keeps no more than milliseconds.
    rounded = np.round(counts * length, -3 if unit == "excel" else 0)
    return np.where(np.isnan(rounded), NO_TIME, rounded).astype(np.int64)


def _from_pattern(cells: Cells, pattern: str) -> NDArray[np.int64]:
    import pandas as pd

    try:
        parsed = pd.to_datetime(cells.array.to_pandas(), format=pattern, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise cells.error(0, f"cannot be read by `date_format`: {error}") from None
    return _microseconds(cells, pa.array(parsed).cast(pa.timestamp("us", "UTC"), safe=False))


def _from_text(cells: Cells, order: str | None) -> NDArray[np.int64]:
    text = pc.utf8_lower(pc.utf8_normalize(cells.array, "NFKC"))
    # The year of "Tue Oct 10 20:19:24 +0000 2017" moves up beside the day.
    text = pc.replace_substring_regex(text, r"^(\w+ \w+ +\d+) (\d+:.+) (\d{4})$", r"\1 \3 \2")
    found = pc.extract_regex(text, _DATE_AND_TIME)
    parts = {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten(), strict=True)}
    days = _days(cells, parts, order)
    # 24-01-15 may start with its year or end with it.
    days[matches(text, r"\d\d?-\d\d?-\d\d?([^\d].*)?")] = NO_TIME
    clock = _clock(parts)
    return np.where((days == NO_TIME) | (clock == NO_TIME), NO_TIME, days * DAY + clock)


def _whole(part: Any) -> NDArray[np.int64]:
    return pc.if_else(pc.ascii_is_decimal(part), part, "0").cast(pa.int64()).to_numpy()


def _days(cells: Cells, parts: dict[str, Any], order: str | None) -> NDArray[np.int64]:
    a, b, c = (_whole(parts[name]) for name in "abc")
    a_month, b_month = (
        pc.index_in(pc.utf8_slice_codeunits(parts[name], 0, 3), pa.array(_MONTHS)).fill_null(-1).to_numpy()
        + 1
        for name in "ab"
    )
    year_first = matches(parts["a"], r"\d{4}")
    open_order = ~year_first & (a > 0) & (b > 0)
    if order is None:
        cells.refuse(
            open_order & (a != b),
            "could have the day or the month first. Set `date_format` to day-first or month-first.",
        )
    month_first = (a_month > 0) | (open_order & (order == "month-first"))
    year = np.select([year_first, matches(parts["c"], r"\d\d")], [a, (c + 31) % 100 + 1969], c)
    month = np.where(month_first, a + a_month, b + b_month)
    day = np.select([year_first, month_first], [c, b], a)
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    real = (year >= 1000) & (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.where(real, dates.view(np.int64), NO_TIME)


def _clock(parts: dict[str, Any]) -> NDArray[np.int64]:
    hour, minute, second = (_whole(parts[name]) for name in ("hour", "minute", "second"))
    real = (hour <= np.where(matches(parts["half"], ""), 24, 12)) & (minute < 60) & (second <= 60)
    hour = np.where(matches(parts["half"], ""), hour, hour % 12 + 12 * matches(parts["half"], "pm"))
    zone = 60 * _whole(parts["zone_hour"]) + _whole(parts["zone_minute"])
    minutes = 60 * hour + minute + np.where(matches(parts["sign"], "-"), zone, -zone)
    fraction = _whole(pc.utf8_rpad(parts["fraction"], 6, "0"))
    return np.where(real, (60 * minutes + second) * SECOND + fraction, NO_TIME)
