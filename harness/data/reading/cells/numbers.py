"""Numbers, however they are spelt."""

import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.reading.cells import _digits
from harness.data.reading.cells.arrays import Cells, as_text, buffers_of, matches

#: What R, pandas, databases and spreadsheets write for an empty cell, in lower case.
NO_VALUE = frozenset(("", "na", "n/a", "#n/a", "<na>", "nan", "nat", "null", "none", "\\n"))

TRUTH = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_LOOKS_NUMERIC = re.compile(r"[-+−]?(\d+([.,]\d+|[\u00a0\u202f'’]\d{3})*\.?|[.,]\d+)([eE][-+]?\d+)?")
_AS_PLAIN = str.maketrans(",−", ".-", "\u00a0\u202f'’")
_PLAIN = r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?"
_EITHER = r"[-+]?[1-9]\d{{0,2}}[{marks}]\d{{3}}"


def looks_numeric(text: str) -> bool:
    return _LOOKS_NUMERIC.fullmatch(text) is not None


def filled(texts: Iterable[str]) -> list[str]:
    return [text for text in texts if text.lower() not in NO_VALUE]


def sample_numbers(texts: Sequence[str]) -> list[float] | None:
    """Roughly the values among a column's first cells, or None if it does not hold mostly numbers."""
    if not "".join(texts).strip("0123456789.-"):
        with suppress(ValueError):
            return [float(text) for text in texts if text]
    texts = filled(texts)
    numeric = [text.translate(_AS_PLAIN) for text in texts if looks_numeric(text)]
    if 2 * len(numeric) < len(texts):
        return None
    return [float(text if text.count(".") < 2 else text.replace(".", "")) for text in numeric]


def decimal_mark(head: Sequence[Sequence[str]], separator: str) -> str | None:
    """The mark that these cells use. None if some are like 1,234 and no other settles it."""
    if separator != ";" and not any("," in "".join(column) for column in head):
        return "."
    marked = {
        text for column in head for text in column if ("," in text or "." in text) and looks_numeric(text)
    }
    # A point groups thousands only where the comma is the decimal mark, and there files use semicolons.
    either = re.compile(_EITHER.format(marks=",." if separator == ";" else ","))
    clear = {text for text in marked if not either.fullmatch(text)}
    if any(text.count(",") == 1 and text.rfind(",") > text.rfind(".") for text in clear):
        return ","
    return "." if any("." in text for text in clear) or clear == marked else None


def to_numbers(
    cells: Cells, decimal: str | None = ".", missing: Collection[str] | None = None, dtype: Any = np.float32
) -> NDArray[Any]:
    """Finite numbers, and NaN for cells with no value. Anything else is an error."""
    values = plain_numbers(cells.array, dtype) if decimal == "." or cells.array.type != pa.string() else None
    if values is None:
        distinct, codes = cells.distinct()
        spelt, wrong = spelt_numbers(distinct, decimal, missing)
        distinct.refuse(wrong, "is not a number. If it stands for no value, set `missing` to it.")
        with np.errstate(over="ignore"):
            values = spelt.astype(dtype)[codes]
    if marks := [float(mark.replace(",", ".")) for mark in missing or () if re.fullmatch(_PLAIN, mark)]:
        values = np.where(np.isin(values, np.array(marks, dtype)), np.nan, values)
    cells.refuse(np.isinf(values), "is not a finite number.")
    return values


def plain_numbers(array: Any, dtype: Any) -> NDArray[Any] | None:
    """None unless every cell is a number as a program would write it. For floats, an empty one is NaN."""
    if array.type == pa.string():
        values = np.empty(len(array), dtype)
        if _digits.parse(*buffers_of(as_text(array)), values):
            return values
    if array.null_count and dtype == np.int64:
        return None
    kind, exact = pa.from_numpy_dtype(dtype), dtype == np.int64
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        # A cast that fails is slow, as it goes on to the end, so a few cells are tried first.
        array[:100].cast(kind, safe=exact)
        return array.cast(kind, safe=exact).to_numpy(zero_copy_only=False)
    return None


def spelt_numbers(
    cells: Cells, decimal: str | None, missing: Collection[str] | None
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """The value of each text or NaN, and which texts are neither a number nor empty."""
    empty = has_no_value(cells.array, missing)
    text = pc.replace_substring(pc.utf8_lower(pc.utf8_normalize(cells.array, "NFKC")), "−", "-")
    for word, digit in TRUTH.items():
        text = pc.if_else(pc.equal(text, word), digit, text)
    if decimal is None:
        cells.refuse(
            matches(text, _EITHER.format(marks=",.")) & ~empty,
            "could have a decimal mark or a thousands mark. Set `decimal` to '.' or ','.",
        )
    thousands = "." if decimal == "," else ","
    grouped = matches(text, rf"[-+]?[1-9]\d{{0,2}}([{thousands} '’]\d{{3}})+([.,]\d+)?")
    text = pc.if_else(grouped, pc.replace_substring_regex(text, f"[{thousands} '’]", ""), text)
    text = pc.replace_substring(text, ",", ".")
    numeric = matches(text, _PLAIN) & ~empty
    return pc.if_else(numeric, text, "nan").cast(pa.float64()).to_numpy(), ~(numeric | empty)


def has_no_value(text: Any, missing: Collection[str] | None) -> NDArray[np.bool_]:
    marks = pa.array([*NO_VALUE, *(mark.lower() for mark in missing or ())])
    return pc.is_in(pc.utf8_lower(text), marks).to_numpy(zero_copy_only=False)
