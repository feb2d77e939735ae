"""The folder in which loaded files and finished trials are kept between runs."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from harness.errors import InputError

_DEFAULT_LIMIT_GB = 10


def cache_folder() -> Path:
    """Holds one sub-folder per kind of entry. Each file or folder in those is an entry."""
    chosen = os.environ.get("HARNESS_CACHE")
    # Always a folder of our own, since trimming deletes what is in it.
    return Path(chosen, "recsys-harness").absolute() if chosen else user_cache_path("recsys-harness")


def trim_cache(limit_bytes: float | None = None) -> int:
    """Deletes the entries modified longest ago until the rest fit the limit. Returns the bytes freed."""
    limit = configured_limit() if limit_bytes is None else limit_bytes
    entries = []
    for entry in cache_folder().glob("*/*"):
        # Another run may be trimming too.
        with suppress(OSError):
            size = sum(file.stat().st_size for file in (entry.rglob("*") if entry.is_dir() else [entry]))
            entries.append((entry.stat().st_mtime, size, entry))
    kept = freed = 0
    for _, size, entry in sorted(entries, reverse=True):
        if limit and kept + size <= limit:
            kept += size
            continue
        freed += size
        if entry.is_dir():
            shutil.rmtree(entry, ignore_errors=True)
        else:
            entry.unlink(missing_ok=True)
    return freed


def configured_limit() -> float:
    gigabytes = os.environ.get("HARNESS_CACHE_GB", _DEFAULT_LIMIT_GB)
    try:
        return float(gigabytes) * 1e9
    except ValueError:
        raise InputError(f"$HARNESS_CACHE_GB must be a number of gigabytes, not '{gigabytes}'.") from None
