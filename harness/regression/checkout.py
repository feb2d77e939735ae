"""Copies of a commit and of the working tree. Nothing in the repository is written to."""

import os
import shutil
import subprocess
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from harness.errors import InputError

_SUBMODULE_MODE = "160000"


def _git(folder: Path, *arguments: str, **environment: str) -> str:
    # A git hook sets GIT_DIR and GIT_INDEX_FILE, which would send commands to another place than `folder`.
    inherited = {
        name: value for name, value in os.environ.items() if name not in ("GIT_DIR", "GIT_INDEX_FILE")
    }
    try:
        done = subprocess.run(
            ["git", *arguments], cwd=folder, env=inherited | environment, capture_output=True
        )
    except OSError as error:
        raise InputError(f"git could not be run in {folder}: {error.strerror}.") from error
    if done.returncode:
        raise InputError(f"{folder}: git {arguments[0]} failed: {os.fsdecode(done.stderr).strip()}")
    return os.fsdecode(done.stdout).removesuffix("\n")


@dataclass(frozen=True)
class Repository:
    root: Path

    @classmethod
    def around(cls, folder: Path) -> "Repository | None":
        folder = folder.resolve()
        return next((cls(root) for root in (folder, *folder.parents) if (root / ".git").exists()), None)

    def commit(self, ref: str) -> str:
        try:
            return _git(self.root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}")
        except InputError as error:
            raise InputError(
                f"--base {ref}: no such commit was found. A shallow clone must fetch it first.\n{error}"
            ) from error

    def oldest_first(self, commits: Iterable[str]) -> list[str]:
        """Those of these full hashes that the repository has, each after its ancestors."""
        wanted = set(commits)
        order = _git(self.root, "rev-list", "--all", "--date-order", "--reverse").split()
        return [commit for commit in order if commit in wanted]

    def copy_commit(self, commit: str, target: Path) -> None:
        target.mkdir(parents=True, exist_ok=True)
        # Through an index of our own, since `git archive` leaves out files marked export-ignore.
        index = target / ".harness-index"
        _git(self.root, "read-tree", commit, GIT_INDEX_FILE=str(index))
        _git(self.root, "checkout-index", "--all", f"--prefix={target}/", GIT_INDEX_FILE=str(index))
        index.unlink()
        for entry in _git(self.root, "ls-tree", "-r", "-z", commit).split("\0"):
            if entry.startswith(_SUBMODULE_MODE):
                details, _, path = entry.partition("\t")
                if (self.root / path / ".git").exists():
                    Repository(self.root / path).copy_commit(details.split()[-1], target / path)

    def copy_working_tree(self, target: Path) -> None:
        """Leaves out what git ignores, and with it any binary that is older than its source."""
        target.mkdir(parents=True, exist_ok=True)
        listed = _git(self.root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
        for path in set(listed.split("\0")) - {""}:
            source = self.root / path
            if source.is_symlink() or source.is_file():
                (target / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(source, target / path, follow_symlinks=False)
            elif (source / ".git").exists():
                Repository(source).copy_working_tree(target / path)
