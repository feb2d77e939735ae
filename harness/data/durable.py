"""Writing files so that a failure harms nothing, and says where it happened."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def writing_to(place: Path) -> Iterator[None]:
    """The error for a full disk names no file. This gives it one."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(place)
        raise


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """A path to write, which takes the target's place if all goes well."""
    draft = target.with_name(f".{uuid.uuid4().hex}.partial")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with writing_to(target):
            yield draft
            put_in_place(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def put_in_place(finished: Path, target: Path) -> None:
    """Even a power cut leaves either the old file or the whole new one."""
    with finished.open("rb+") as file:
        os.fsync(file.fileno())
    finished.replace(target)
