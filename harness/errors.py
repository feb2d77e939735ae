"""The failures that users see as a message, with no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """A file, suite or argument is wrong. The message names the file, the place and the cause."""


class ModelError(RuntimeError):
    """Training diverged, or a plugin broke its contract."""


def cause_of(error: BaseException) -> str:
    """An InputError speaks for itself. Any other exception needs its type."""
    return str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"


def check_version(file: object, found: object, readable: int) -> None:
    if found != readable:
        raise InputError(
            f"{file}: format version {found} is not one that this release reads ({readable}). "
            "Upgrade recsys-harness."
        )


def suggest(name: object, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to a wrong one, or else lists them all."""
    by_lowercase = {option.lower(): option for option in known}
    if nearest := get_close_matches(str(name).lower(), by_lowercase, n=1):
        return f"Did you mean '{by_lowercase[nearest[0]]}'?"
    return f"Choose from: {', '.join(sorted(by_lowercase.values()))}." if by_lowercase else "There are none."
