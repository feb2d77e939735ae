"""Which code a run used: versions for its results, and digests for its cache and its cluster."""

import hashlib
import subprocess
import sys
from pathlib import Path

from harness.data.parameters import Plugin
from harness.execution.installed import LIBRARIES, versions_of
from harness.suite.resolved import Suite

SOURCES = (".py",)
SOURCES_AND_BINARIES = (".py", ".pyx", ".pxd", ".so", ".pyd", ".dylib", ".dll")


def package_versions(suite: Suite) -> dict[str, str]:
    """Of the harness, the numerical libraries, each plugin's package and whatever a plugin requires."""
    origins = [chosen.registered.origin for chosen in suite.chosen]
    return versions_of(
        ["recsys-harness", *LIBRARIES, *(origin.package for origin in origins if origin.version)],
        [module for chosen in suite.chosen for module in chosen.plugin.requires],
    )


def packages_behind(cls: type[Plugin]) -> set[Path]:
    """The top-level packages, or lone modules, that define a plugin and its base classes."""
    places = set()
    for base in cls.__mro__:
        if issubclass(base, Plugin):
            top = sys.modules[base.__module__.partition(".")[0]]
            places |= {Path(place) for place in getattr(top, "__path__", None) or [str(top.__file__)]}
    return places


def code_digest(place: Path, suffixes: tuple[str, ...]) -> str:
    """Of one file, or of the files in a folder with these suffixes. It does not depend on where they are."""
    digest = hashlib.sha256()
    for file in sorted(place.rglob("*")) if place.is_dir() else [place]:
        if file == place or (file.suffix in suffixes and not file.name.startswith(".")):
            digest.update(file.relative_to(place).as_posix().encode() + file.read_bytes())
    return digest.hexdigest()


def git_state() -> tuple[str | None, bool]:
    """The commit checked out in the current folder, if any, and whether tracked files differ from it."""
    command = ["git", "--no-optional-locks", "status", "--porcelain=v2", "--branch", "--untracked-files=no"]
    try:
        lines = subprocess.run(command, capture_output=True, check=True, timeout=10).stdout.splitlines()
    except (OSError, subprocess.SubprocessError):
        return None, False
    commit = lines[0].split()[-1].decode()
    return None if commit == "(initial)" else commit, any(not line.startswith(b"#") for line in lines)
