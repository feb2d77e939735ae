"""The Netflix Prize layout: a line such as `17:` names the item of the `user,rating,date` lines below it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from harness.data.reading.formats.blocks import Block, TextFile
from harness.data.reading.formats.row_parser import RowParser
from harness.data.reading.table import Piece, Table, head_length, head_of
from harness.data.reading.wording import counted
from harness.errors import InputError

_COLUMNS = ["item", "user", "rating", "date"]
_SHORTEST_LINE = len("123456,5,2005-01-01\n")


def prize_files(path: Path) -> list[Path]:
    """The files of ratings that a path stands for."""
    if not path.is_dir():
        return [path]
    for pattern in ("combined_data_*.txt*", "mv_*.txt", "training_set/mv_*.txt"):
        if files := sorted(path.glob(pattern)):
            return files
    raise InputError(
        f"{path} is a folder with no mv_*.txt or combined_data_*.txt in it. Name a file of ratings."
    )


def probe_file(path: Path) -> Path | None:
    folder = path if path.is_dir() else path.parent
    folders = [folder, folder.parent] if folder.name == "training_set" else [folder]
    return next((probe for each in folders for probe in sorted(each.glob("probe*.txt"))), None)


def open_prize(path: Path, encoding: str, is_probe: bool = False) -> Table:
    files = prize_files(path)
    names = _COLUMNS[:2] if is_probe else _COLUMNS

    def tasks(positions: Sequence[int]) -> Iterator[Callable[[], Piece]]:
        for file in files:
            item = None
            for block in TextFile(file, encoding).blocks():
                yield partial(_parse, block, item, len(names) - 1, positions)
                if (colon := block.text.rfind(b":")) >= 0:
                    start = max(block.text.rfind(end, 0, colon) for end in (b"\n", b"\r")) + 1
                    item = block.text[start:colon].decode(errors="replace").strip()

    first = next(tasks(range(len(names))), None)
    return Table(
        source=str(path),
        names=names,
        headed=True,
        head=[head_of(column[: head_length(len(names))]) for column in first()[0]] if first else [],
        tasks=tasks,
        is_tidy=True,
        expected_rows=sum(file.stat().st_size for file in files) // _SHORTEST_LINE,
        description=f"{counted(len(files), 'file')} in the Netflix Prize layout",
    )


def _parse(block: Block, item_above: str | None, width: int, positions: Sequence[int]) -> Piece:
    # Padded with empty fields, an item's line is a row like any other.
    padded = replace(block, text=block.text.replace(b":", b":" + b"," * (width - 1)))
    columns, place = RowParser(",", width, width).parse(padded, range(width))
    names_item = pc.ends_with(columns[0], ":").to_numpy(zero_copy_only=False)
    if item_above is None and not names_item[:1].all():
        raise InputError(f"{place(0)}: expected an item's id and a colon, such as '1:'.")
    headings = np.flatnonzero(names_item)
    items = pa.array([item_above or "", *(name[:-1] for name in columns[0].take(headings).to_pylist())])
    lengths = np.diff(headings, prepend=-1, append=len(names_item)) - 1
    is_row = pa.array(~names_item)
    columns = [
        items.take(np.repeat(np.arange(len(items)), lengths)),
        *(each.filter(is_row) for each in columns),
    ]
    return [columns[n] for n in positions], lambda row: place(int(np.flatnonzero(~names_item)[row]))
