"""The one way that a finished file replaces an older one."""

import os
from pathlib import Path


def put_in_place(finished: Path, target: Path) -> None:
    """Even a power cut leaves either the old file or the whole new one."""
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    finished.replace(target)
