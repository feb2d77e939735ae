"""The suites that ship with the package and run by name."""

from pathlib import Path

import harness_suites

from harness.errors import InputError, suggest

FOLDER = Path(harness_suites.__file__).parent

_SUFFIXES = (".yaml", ".yml")


def bundled_suites() -> dict[str, Path]:
    return {path.stem: path for path in sorted(FOLDER.glob("*.yaml"))}


def find_suite(given: Path) -> Path:
    """A file of that name wins over a bundled suite."""
    if given.is_file():
        return given
    bundled = bundled_suites()
    if str(given) in bundled:
        return bundled[str(given)]
    if (inside := given / "suite.yaml").is_file():
        raise InputError(f"{given} is a folder. Did you mean '{inside}'?")
    neighbours = [
        str(path) for path in given.parent.glob("*") if path.suffix in _SUFFIXES or path.stem == given.name
    ]
    raise InputError(f"{given}: no such file or bundled suite. {suggest(given, [*bundled, *neighbours])}")


def names_a_suite(given: Path) -> bool:
    """Whether a path that could also be a file of ratings is meant as a suite."""
    if given.suffix.lower() in _SUFFIXES or (given / "suite.yaml").is_file():
        return True
    return not given.suffix and not given.is_file() and (str(given) in bundled_suites() or not given.exists())
