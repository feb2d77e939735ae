"""Numbers and labels as people read them."""

import json
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from harness.data.reading.wording import counted as counted

# Control codes steer a terminal or break XML, and direction overrides reorder the text around them.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """One line, with each control code spelt out."""
    return _UNPRINTABLE.sub(lambda code: ascii(code[0])[1:-1], str(text))


def significant(value: float, digits: int = 3) -> str:
    """Never in scientific notation, and with every digit before the point."""
    rounded = float(f"{value:.{digits}g}")
    places = digits - 1 - math.floor(math.log10(abs(rounded))) if rounded else 0
    return f"{value:,.{max(places, 0)}f}"


def duration(seconds: float) -> str:
    if seconds < 0.00995:
        return f"{seconds * 1000:.1f} ms" if seconds >= 0.0001 else "<0.1 ms"
    return f"{seconds * 1000:.0f} ms" if seconds < 0.9995 else f"{significant(seconds)} s"


def memory(megabytes: float) -> str:
    return f"{megabytes:,.0f} MB" if megabytes >= 1 else "<1 MB"


def ratio(value: float) -> str:
    return f"{significant(value, 2)}×"


def percent(share: float) -> str:
    return f"{significant(share * 100, 2)}%" if share == 0 or share >= 0.0001 else "<0.01%"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def decimals(scores: Iterable[float]) -> int:
    """Places after the point for a column of scores: four, unless the scores are very large or small."""
    largest = max(map(abs, scores), default=0)
    magnitude = math.floor(math.log10(largest)) if largest else 0
    return max(4 - magnitude, 0) if magnitude > 0 else min(max(4, 2 - magnitude), 8)


def listed(names: Iterable[str], most: int = 4) -> str:
    """As in "a, b and c", or "a, b, c and 5 others"."""
    *first, last = names
    if len(first) >= most:
        first, last = first[: most - 1], f"{len(first) + 2 - most} others"
    return f"{', '.join(first)} and {last}" if first else last


def setting(value: Any) -> str:
    """A parameter's value as a suite would give it."""
    if isinstance(value, float):
        return f"{value:.6g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def settings(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{name}={setting(value)}" for name, value in values.items())
