"""What is installed. It is slow to find out, so answers are kept until a folder on the path changes."""

import sys
from collections.abc import Callable, Iterable
from functools import lru_cache
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from harness.plugin.registry import Registry

Answer = TypeVar("Answer")

LIBRARIES = ("numpy", "scipy", "pandas", "pyarrow")


def _remembered(ask: Callable[[], Answer]) -> Callable[[], Answer]:
    answer = lru_cache(1)(lambda state: ask())
    return lambda: answer(
        tuple((place, place.stat().st_mtime_ns) for place in map(Path, sys.path) if place.exists())
    )


installed_plugins = _remembered(Registry)
_owners = _remembered(metadata.packages_distributions)


def versions_of(distributions: Iterable[str], modules: Iterable[str]) -> dict[str, str]:
    """Of these distributions, and of those that provide these modules."""
    packages = {module.partition(".")[0] for module in modules}
    names = {*distributions, *packages.intersection(LIBRARIES)}
    # The look-up reads every installed package's list of files.
    names.update(name for package in packages.difference(LIBRARIES) for name in _owners().get(package, []))
    return {name: metadata.version(name) for name in sorted(names)}
