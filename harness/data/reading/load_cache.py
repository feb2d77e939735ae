"""Keeps what was read from large files, for as long as they and the settings stay the same."""

import hashlib
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from harness.data.cache import cache_folder, trim_cache
from harness.data.loaded import Data
from harness.data.mapped import read_mapped, write_mapped

#: Smaller files are read again in a few milliseconds.
SMALLEST_CACHED = 1 << 20

# Nobody need wait for an entry to be written. Python lets this thread finish before it exits.
_writer = ThreadPoolExecutor(1, thread_name_prefix="harness-cache")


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
            _writer.submit(_store, data, entry)
    return data


def wait_for_writes() -> None:
    _writer.submit(lambda: None).result()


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
    entry.parent.mkdir(parents=True, exist_ok=True)
    # Only its owner may read a temporary folder, which suits a copy of private data.
    draft = Path(tempfile.mkdtemp(dir=entry.parent))
    try:
        write_mapped(data, draft)
        shutil.rmtree(entry, ignore_errors=True)
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    trim_cache()
