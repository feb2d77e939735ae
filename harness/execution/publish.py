"""Writes a run's files into its folder, without harm to what is there.

Files are finished in a staging folder, then moved into place under a lock. A manifest records what the
harness wrote: only that is ever replaced or deleted, and any other file in the way gets a new name.
"""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from filelock import FileLock

from harness.data.durable import put_in_place, writing_to
from harness.errors import InputError
from harness.plugin.faults import described
from harness.plugin.reporter import Reporter
from harness.results.files import RESULTS_FILE, TALLIES_FILE, load_results, save_results
from harness.results.records import Results
from harness.suite.resolved import Chosen, Suite

STATE_FOLDER = ".harness"
_LAST_COMPLETE = "last-complete"
_WRITERS = 16
SUITE_FILE = "suite.yaml"


@dataclass
class Published:
    #: Paths within the folder.
    files: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    #: Why each reporter that failed did.
    failures: list[str] = field(default_factory=list)


def default_folder(source: Path) -> Path:
    """Under reports/, a folder that is new or that this same source has written before."""
    source = source.resolve() if source.exists() else source
    if source.name == SUITE_FILE and (source.parent / STATE_FOLDER).is_dir():
        return source.parent
    name = (source.parent.name if source.name == SUITE_FILE else source.stem).strip(".") or "run"

    def is_free(folder: Path) -> bool:
        file = folder / STATE_FOLDER / "source"
        return not file.exists() or file.read_bytes() == os.fsencode(source)

    return next(filter(is_free, (Path("reports", f"{name}-{n}" if n > 1 else name) for n in count(1))))


def claim(folder: Path, source: Path) -> None:
    """Keeps other sources of the same name out of a default folder."""
    if not (file := folder / STATE_FOLDER / "source").exists():
        file.write_bytes(os.fsencode(source.resolve() if source.exists() else source))


def check_folder(folder: Path) -> None:
    """So that a command fails before its work, not after it."""
    existing = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not existing.is_dir():
        raise InputError(f"{folder}: cannot write there, since {existing} is a file.")
    if not os.access(existing, os.W_OK):
        raise InputError(f"{folder}: no permission to write there.")


def check_writable(folder: Path, suite: Suite) -> None:
    check_folder(folder)
    for path in (
        value for dataset in suite.datasets for _, value in dataset.plugin if isinstance(value, Path)
    ):
        if path.name in ("results.csv", RESULTS_FILE) and path.resolve().parent == folder.resolve():
            raise InputError(f"{path} is this run's data and would be its output. Choose another folder.")


def publish(
    results: Results,
    folder: Path,
    reporters: Iterable[Chosen[Reporter]],
    *,
    save: bool = True,
    suite_text: str | None = None,
) -> Published:
    """With `save` off, only the reports are drawn again, and nothing is deleted."""
    published = Published()
    staging = folder / STATE_FOLDER / "staging"
    staging.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / STATE_FOLDER / "lock"), writing_to(folder):
        shutil.rmtree(staging, ignore_errors=True)
        (ready := staging / "ready").mkdir(parents=True)
        try:
            if save:
                save_results(results, ready)
                if results.failures and (whole := _complete_results_in(folder)):
                    save_results(whole, ready / _LAST_COMPLETE)
                    published.notes.append(
                        f"The last run without failures is kept in {folder / _LAST_COMPLETE}."
                    )
            if suite_text is not None:
                (ready / SUITE_FILE).write_text(suite_text, "utf-8")
            try:
                for number, reporter in enumerate(reporters):
                    _report(reporter, results, staging / str(number), ready, published)
            except KeyboardInterrupt:
                published.failures.append(f"Stopped. For the other reports, run: harness report {folder}")
            # The saved suite stays, since it may be the very file that this run came from.
            spared = (SUITE_FILE, _LAST_COMPLETE) if results.failures else (SUITE_FILE,)
            _move(ready, folder, lambda name: save and not name.startswith(spared), published)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    return published


def _complete_results_in(folder: Path) -> Results | None:
    with suppress(InputError):
        earlier = load_results(folder)
        return None if earlier.failures else earlier
    return None


def _report(
    reporter: Chosen[Reporter], results: Results, draft: Path, ready: Path, published: Published
) -> None:
    """Only a reporter that finishes has its files published."""
    try:
        draft.mkdir()
        reporter.plugin.write(results, draft)
        names = [path.relative_to(draft) for path in draft.rglob("*") if path.is_file()]
        for name in names:
            if name.parts[0] in (RESULTS_FILE, TALLIES_FILE, STATE_FOLDER) or (ready / name).exists():
                raise InputError(f"the name {name} is taken")
    except (Exception, SystemExit) as error:
        published.failures.append(f"The reporter '{reporter.label}' failed: {described(error)}")
        return
    for name in names:
        (ready / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).rename(ready / name)


def _move(staging: Path, folder: Path, is_stale: Callable[[str], bool], published: Published) -> None:
    files = sorted(path for path in staging.rglob("*") if path.is_file())
    new = {path.relative_to(staging).as_posix(): [_digest(path)] for path in files}
    old = _read_manifest(folder)
    # Both are ours until the move is over, so that a kill half-way leaves nothing looking foreign.
    ours = old | {name: old.get(name, []) + digests for name, digests in new.items()}
    _write_manifest(folder, ours)
    for name in new:
        target = folder / name
        if target.exists() and _digest(target) not in ours[name]:
            others = (target.with_stem(f"{target.stem}.{number}") for number in count(1))
            aside = target.rename(next(path for path in others if not path.exists()))
            published.notes.append(
                f"{target} was not as the harness wrote it, so it is kept as {aside.name}."
            )
        target.parent.mkdir(parents=True, exist_ok=True)
    # Side by side, the files share their waits for the disk.
    with ThreadPoolExecutor(_WRITERS) as writers:
        for names in (new.keys() - {RESULTS_FILE}, new.keys() & {RESULTS_FILE}):
            list(writers.map(lambda name: put_in_place(staging / name, folder / name), names))
    for name in filter(is_stale, old.keys() - new.keys()):
        stale = folder / name
        if stale.resolve().is_relative_to(folder.resolve()) and _digest(stale) in old[name]:
            stale.unlink()
    _write_manifest(folder, {name: old[name] for name in old if not is_stale(name)} | new)
    published.files = list(new)


def _digest(path: Path) -> str | None:
    with suppress(OSError), path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
    return None


def _read_manifest(folder: Path) -> dict[str, list[str | None]]:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return dict(json.loads((folder / STATE_FOLDER / "manifest.json").read_bytes())["files"])
    return {}


def _write_manifest(folder: Path, files: dict[str, list[str | None]]) -> None:
    draft = folder / STATE_FOLDER / "manifest.draft"
    draft.write_text(json.dumps({"version": 1, "files": files}), "utf-8")
    put_in_place(draft, draft.with_suffix(".json"))
