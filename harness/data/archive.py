"""A Stored object in one file: a zip of a JSON outline and .npy arrays, which loads without pickle."""

import json
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from harness.data.durable import replacing
from harness.data.stored import pack, unpack

#: What reading a truncated, altered or foreign file may raise.
DAMAGE = (zipfile.BadZipFile, EOFError, LookupError, ValueError, TypeError, AttributeError, RuntimeError)


def write_archive(path: Path, header: dict[str, Any], value: object) -> None:
    """The file is replaced whole, or not at all."""
    outline, arrays = pack(value)
    with replacing(path) as draft, zipfile.ZipFile(draft, "x") as archive:
        archive.writestr("header.json", json.dumps(header))
        archive.writestr("outline.json", json.dumps({"arrays": len(arrays), "value": outline}))
        for position, array in enumerate(arrays):
            with archive.open(f"{position}.npy", "w", force_zip64=True) as member:
                np.lib.format.write_array(member, array, allow_pickle=False)


def read_header(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        return json.loads(archive.read("header.json"))


def read_archive(path: Path) -> Any:
    with zipfile.ZipFile(path) as archive:
        saved = json.loads(archive.read("outline.json"))
        arrays = [
            np.lib.format.read_array(archive.open(f"{position}.npy"), allow_pickle=False)
            for position in range(saved["arrays"])
        ]
    return unpack(saved["value"], arrays)
