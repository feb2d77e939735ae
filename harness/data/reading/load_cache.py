"""Keeps what was read from large files, for as long as they and the settings stay the same."""

import hashlib
import json
import os
import shutil
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from harness.data.cache import cache_folder, trim_cache
from harness.data.loaded import Data
from harness.data.mapped import read_mapped, write_mapped
from harness.errors import InputError

#: Smaller files are read again in a few milliseconds.
SMALLEST_CACHED = 1 << 20
_WRITER = "harness-cache"


def cached(files: Sequence[Path], settings: str, load: Callable[[], Data]) -> Data:
    """The result of `load`, which reads these files. A cache that is damaged or full is only slower."""
    if sum(file.stat().st_size for file in files) < SMALLEST_CACHED:
        return load()
    wait_for_writes()
    key = _key(files, settings)
    entry = cache_folder() / "files" / key
    with suppress(OSError, ValueError, EOFError, LookupError):
        data = read_mapped(entry)
        os.utime(entry)
        return data
    data = load()
    with suppress(OSError):
        # A file that was written to meanwhile may have been read half old and half new.
        if _key(files, settings) == key:
            # Nobody need wait for the entry. Python lets the thread finish before it exits.
            threading.Thread(target=_store, args=(data, entry), name=_WRITER, daemon=False).start()
    return data


def wait_for_writes() -> None:
    for thread in threading.enumerate():
        if thread.name == _WRITER:
            thread.join()


def _key(files: Sequence[Path], settings: str) -> str:
    """The reader's own code counts among the files, so each version has entries of its own."""
    code = [
        file
        for file in sorted(Path(__file__).parents[1].rglob("*.*"))
        if file.suffix in (".py", ".so", ".pyd")
    ]
    # The time of change moves on even where a program puts the time of modification back.
    stamps = [
        (str(file.absolute()), status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)
        for file in (*files, *code)
        for status in [file.stat()]
    ]
    return hashlib.sha256(json.dumps([settings, stamps]).encode()).hexdigest()[:32]


def _store(data: Data, entry: Path) -> None:
    with suppress(OSError, InputError):
        entry.parent.mkdir(parents=True, exist_ok=True)
        # Only its owner may read a temporary folder, which suits a copy of private data.
        with tempfile.TemporaryDirectory(dir=entry.parent) as draft:
            write_mapped(data, Path(draft))
            shutil.rmtree(entry, ignore_errors=True)
            Path(draft).rename(entry)
        trim_cache()
