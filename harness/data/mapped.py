"""Stored objects in a folder, memory-mapped so that processes share one read-only copy."""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data.durable import writing_to
from harness.data.stored import pack, unpack


def write_mapped(value: object, folder: Path) -> None:
    outline, arrays = pack(value)
    folder.mkdir(parents=True, exist_ok=True)
    with writing_to(folder):
        for position, array in enumerate(arrays):
            # Not numpy.save, whose error for a full disk drops the cause.
            with (folder / f"{position}.npy").open("wb") as file:
                header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
                np.lib.format.write_array_header_1_0(file, header)
                file.write(_bytes_of(array))
        # Written last: a folder with an outline is whole.
        (folder / "outline.json").write_text(json.dumps({"arrays": len(arrays), "value": outline}), "utf-8")


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


def read_mapped(folder: Path) -> Any:
    saved = json.loads((folder / "outline.json").read_text("utf-8"))
    paths = [folder / f"{position}.npy" for position in range(saved["arrays"])]
    return unpack(saved["value"], [np.asarray(np.load(path, mmap_mode="r")) for path in paths])


def fingerprint(value: object) -> str:
    """A digest that changes when anything stored in `value` does."""
    outline, arrays = pack(value)
    layout = [(array.dtype.str, array.shape) for array in arrays]
    digest = hashlib.sha256(json.dumps([outline, layout]).encode())
    for array in arrays:
        digest.update(_bytes_of(array))
    return digest.hexdigest()[:32]
