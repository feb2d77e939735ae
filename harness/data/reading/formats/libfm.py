"""libFM and svmlight files: on each line a label, then `index:value` for each feature that is not 0."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.features import Features
from harness.data.ids import Ids
from harness.data.reading.cells.arrays import Cells, matches
from harness.data.reading.cells.numbers import to_numbers
from harness.data.reading.formats.blocks import Block, TextFile
from harness.data.reading.turns import results_of
from harness.errors import InputError
from harness.native import Runtime


def read_libfm(
    paths: Sequence[Path], encoding: str, runtime: Runtime
) -> tuple[NDArray[np.float32], Features, int]:
    """The labels and features of these files, one after the other, and the number of rows in the first."""
    files = [
        results_of((partial(_parse, block) for block in TextFile(path, encoding).blocks()), runtime)
        for path in paths
    ]
    sizes = [sum(len(labels) for labels, *_ in pieces) for pieces in files]
    if not all(sizes):
        raise InputError(f"{paths[sizes.index(0)]} has no rows of data.")
    parts = zip(*(piece for pieces in files for piece in pieces), strict=True)
    labels, lengths, indexes, values = map(np.concatenate, parts)
    # Only the indexes that occur are numbered, so a hashed index near 2**63 costs nothing.
    indexes = pa.array(indexes)
    used = pc.unique(indexes).sort()
    columns = pc.index_in(indexes, used).to_numpy()
    groups = _fields(lengths, columns, values, len(used))
    features = Features(
        starts=np.concatenate(([0], lengths.cumsum())),
        columns=columns,
        values=values,
        names=Ids.from_arrow(used),
        groups=np.zeros(len(used), np.int32) if groups is None else groups,
        group_names=("features",) if groups is None else tuple(f"field {n + 1}" for n in range(lengths[0])),
    )
    return labels, features, sizes[0]


def _parse(block: Block) -> tuple[NDArray[Any], ...]:
    lines = pa.array(block.checked().splitlines(), pa.binary()).cast(pa.string())
    if b"#" in block.text or b"qid:" in block.text:
        lines = pc.replace_substring_regex(lines, r"#.*|\sqid:\S+", "")
    lines = pc.ascii_trim_whitespace(lines)
    numbers = np.flatnonzero(pc.binary_length(lines).to_numpy())
    words = pc.ascii_split_whitespace(lines.take(numbers))
    lengths = pc.list_value_length(words).to_numpy() - 1

    def place_of_entry(entry: int) -> str:
        return block.place(numbers[np.searchsorted(lengths.cumsum(), entry, "right")] + 1)

    labels = Cells(pc.list_element(words, 0), "label", lambda row: block.place(numbers[row] + 1))
    entries = Cells(pc.list_slice(words, 1).flatten(), "features", place_of_entry)
    entries.refuse(~matches(entries.array, r"\d{1,18}:[^:]+"), "is not of the form index:value.")
    halves = pc.split_pattern(entries.array, ":")
    values = Cells(pc.list_element(halves, 1), "features", place_of_entry)
    return _finite(labels), lengths, pc.list_element(halves, 0).cast(pa.int64()).to_numpy(), _finite(values)


def _finite(cells: Cells) -> NDArray[np.float32]:
    values = to_numbers(cells)
    cells.refuse(np.isnan(values), "is not a number.")
    return values


def _fields(
    lengths: NDArray[Any], columns: NDArray[np.int32], values: NDArray[np.float32], n_features: int
) -> NDArray[np.int32] | None:
    """Each feature's position on the line, if the file is one-hot fields with one in each position."""
    width = int(lengths[0])
    if not width or (lengths != width).any() or (values != 1).any():
        return None
    positions = np.zeros(n_features, np.int32)
    grid = columns.reshape(-1, width)
    positions[grid] = np.arange(width, dtype=np.int32)
    return positions if (positions[grid] == np.arange(width)).all() else None
