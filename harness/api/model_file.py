"""The file that a saved model is: an archive whose header names the format and its version."""

import zipfile
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import TypeVar

from harness.data.archive import DAMAGE, read_archive, read_header, write_archive
from harness.data.stored import Stored, UnknownClass
from harness.errors import InputError, cause_of, check_version
from harness.execution.publish import check_folder

FORMAT = "recsys-harness model"
FORMAT_VERSION = 1

Saved = TypeVar("Saved", bound=Stored)

_version = cache(metadata.version)


def check_replaceable(path: Path) -> None:
    check_folder(path.parent)
    if path.exists() and not _holds_a_model(path):
        raise InputError(f"{path} exists and is not a saved model, so it is left alone. Choose another name.")


def write_model(path: Path, algorithm: str, saved: Stored) -> None:
    check_replaceable(path)
    header = {
        "format": FORMAT,
        "version": FORMAT_VERSION,
        "algorithm": algorithm,
        "written_by": _version("recsys-harness"),
    }
    try:
        write_archive(path, header, saved)
    except TypeError as error:
        raise InputError(f"{path}: a model of '{algorithm}' cannot be saved, since {error}.") from None


def _holds_a_model(path: Path) -> bool:
    try:
        return path.is_file() and (not path.stat().st_size or read_header(path)["format"] == FORMAT)
    except DAMAGE:
        return False


def read_model(path: Path, cls: type[Saved]) -> Saved:
    try:
        header = read_header(path)
        if header["format"] != FORMAT:
            raise KeyError("format")
        version, algorithm = header["version"], header["algorithm"]
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}.") from None
    except DAMAGE as error:
        cut = ", or one that was cut short" if isinstance(error, zipfile.BadZipFile) else ""
        raise InputError(f"{path}: not a model saved by recsys-harness{cut}.") from None
    check_version(path, version, FORMAT_VERSION)
    try:
        saved = read_archive(path)
        if not isinstance(saved, cls):
            raise TypeError(f"it holds a {type(saved).__name__}")
    except UnknownClass as error:
        raise InputError(
            f"{path}: {error}. Install the plugin that has '{algorithm}', or name its file."
        ) from None
    except (OSError, MemoryError, *DAMAGE) as error:
        raise InputError(
            f"{path}: the model is damaged, or the code of '{algorithm}' has changed since it was saved "
            f"({cause_of(error)}). Fit it again."
        ) from None
    return saved
