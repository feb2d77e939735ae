"""Writes a run's files into its folder, without harm to what is there.

Files are finished in a staging folder, then moved into place under a lock. A manifest records what the
harness wrote: only that is ever replaced or deleted, and any other file in the way gets a new name.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from filelock import FileLock

from harness.data.durable import put_in_place, writing_to
from harness.errors import InputError
from harness.plugin.faults import described
from harness.plugin.reporter import Reporter
from harness.results.files import RESULTS_FILE, TALLIES_FILE, save_results
from harness.results.records import Results
from harness.suite.resolved import Chosen

_STATE = ".harness"
SUITE_FILE = "suite.yaml"


@dataclass
class Published:
    #: Paths within the folder.
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Why each reporter that failed did.
    failures: list[str] = field(default_factory=list)


def check_writable(folder: Path) -> None:
    """So that a run fails before its work, not after it."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{folder}: cannot write there, since {existing} is a file.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{folder}: no permission to write there.")


def publish(
    results: Results,
    folder: Path,
    reporters: Iterable[Chosen[Reporter]],
    *,
    save: bool = True,
    suite_text: str | None = None,
) -> Published:
    """With `save` off, only the reports are drawn again."""
    published = Published()
    staging = folder / _STATE / "staging"
    staging.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _STATE / "lock"), writing_to(folder):
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            if save:
                save_results(results, staging)
            if suite_text is not None:
                (staging / SUITE_FILE).write_text(suite_text, "utf-8")
            for reporter in reporters:
                try:
                    reporter.plugin.write(results, staging)
                except Exception as error:
                    published.failures.append(f"The reporter '{reporter.label}' failed: {described(error)}")
            # The saved suite stays, since it may be the very file that this run came from.
            _move(
                staging, folder, {SUITE_FILE} if save else {SUITE_FILE, RESULTS_FILE, TALLIES_FILE}, published
            )
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return published


def _move(staging: Path, folder: Path, kept: set[str], published: Published) -> None:
    files = sorted(path for path in staging.rglob("*") if path.is_file())
    new = {path.relative_to(staging).as_posix(): [_digest(path)] for path in files}
    old = _read_manifest(folder)
    # Both are ours until the move is over, so that a kill half-way leaves nothing looking foreign.
    ours = old | {name: old.get(name, []) + digests for name, digests in new.items()}
    _write_manifest(folder, ours)
    for name in sorted(new, key=lambda name: name == RESULTS_FILE):
        target = folder / name
        if target.exists() and _digest(target) not in ours[name]:
            names = (target.with_stem(f"{target.stem}.{number}") for number in count(1))
            aside = target.rename(next(path for path in names if not path.exists()))
            published.notes.append(
                f"{target} was not as the harness wrote it, so it is kept as {aside.name}."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
        put_in_place(staging / name, target)
    for name in old.keys() - new.keys() - kept:
        stale = folder / name
        if stale.resolve().is_relative_to(folder.resolve()) and _digest(stale) in old[name]:
            stale.unlink()
    _write_manifest(folder, {name: old[name] for name in kept & old.keys()} | new)
    published.files = list(new)


def _digest(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _read_manifest(folder: Path) -> dict[str, list[str | None]]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return dict(json.loads((folder / _STATE / "manifest.json").read_bytes())["files"])
    return {}


def _write_manifest(folder: Path, files: dict[str, list[str | None]]) -> None:
    draft = folder / _STATE / "manifest.draft"
    draft.write_text(json.dumps({"version": 1, "files": files}), "utf-8")
    put_in_place(draft, draft.with_suffix(".json"))
