"""A temporary folder from which workers map data sets and folds, so that all share one copy."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil
from filelock import FileLock, Timeout

from harness.data.loaded import Data
from harness.data.mapped import read_mapped, write_mapped
from harness.data.ratings import Ratings
from harness.execution.task import FoldKey

_PREFIX = "recsys-harness-work-"
_OWNER_LOCK = "owner.lock"


@dataclass(frozen=True)
class Workspace:
    folder: Path

    def add_data(self, fingerprint: str, data: Data) -> None:
        if not (folder := self.folder / fingerprint).exists():
            # A cluster tries again after a full disk, and must not find half of it.
            write_mapped(data, self.folder / "draft")
            (self.folder / "draft").rename(folder)

    def data(self, fingerprint: str) -> Data:
        return read_mapped(self.folder / fingerprint)

    def fold(self, key: FoldKey, cut: Callable[[Data], tuple[Ratings, Ratings]]) -> tuple[Ratings, Ratings]:
        """The training and test rows. The first worker to ask cuts them, and the rest map its files."""
        folder = self.folder / f"fold-{hashlib.sha256(key.model_dump_json().encode()).hexdigest()[:32]}"
        with FileLock(self.folder / "folds.lock").acquire(poll_interval=0.002):
            with suppress(FileNotFoundError):
                return read_mapped(folder)
            # Trials come fold by fold. A worker still on the last one keeps its mapping after this.
            for earlier in self.folder.glob("fold-*"):
                shutil.rmtree(earlier, ignore_errors=True)
            write_mapped(cut(self.data(key.data)), folder)
            return read_mapped(folder)


class TemporaryWorkspace:
    """Creates a workspace and deletes it afterwards, along with any that a killed run left behind."""

    def __init__(self) -> None:
        _delete_abandoned()
        self.workspace = Workspace(Path(tempfile.mkdtemp(prefix=f"{_PREFIX}{os.getpid()}-")))
        self._lock = FileLock(self.workspace.folder / _OWNER_LOCK, thread_local=False)
        self._lock.acquire()
        # Only now may another run test the lock: before, it could have found it free.
        (self.workspace.folder / "owner").touch()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._lock.release()
        shutil.rmtree(self.workspace.folder, ignore_errors=True)


def _delete_abandoned() -> None:
    for folder in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*"):
        with suppress(Timeout, OSError, ValueError):
            maker = int(folder.name.removeprefix(_PREFIX).partition("-")[0])
            # A run killed while making or deleting its folder leaves it unmarked.
            if (folder / "owner").exists() or not psutil.pid_exists(maker):
                with FileLock(folder / _OWNER_LOCK, blocking=False):
                    shutil.rmtree(folder, ignore_errors=True)
