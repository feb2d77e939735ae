"""The suites that ship with the package and run by name."""

from pathlib import Path

import harness_suites
from harness.errors import InputError, suggest


def bundled_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(Path(harness_suites.__file__).parent.glob("*.yaml"))}


def find_suite(given: Path) -> Path:
    """A file of that name wins over a bundled suite."""
    if given.is_file():
        return given
    bundled = bundled_suites()
    if str(given) in bundled:
        return bundled[str(given)]
    neighbours = [str(path) for path in given.parent.glob("*.y*ml")]
    raise InputError(f"{given}: no such file or bundled suite. {suggest(given, [*bundled, *neighbours])}")
