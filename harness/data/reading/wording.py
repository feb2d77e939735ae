"""Users' values and counts as they appear in messages and notes."""

from collections.abc import Sequence

_LONGEST_QUOTE = 60


def quoted(value: object) -> str:
    """Users' text for a message: short, and with no control characters that a terminal would obey."""
    text = "" if value is None else str(value)
    return repr(text if len(text) <= _LONGEST_QUOTE else text[:_LONGEST_QUOTE] + "...")


def listed(values: Sequence[object], most: int = 8) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + more


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
