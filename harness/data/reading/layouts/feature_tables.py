"""Tables with a label and features on each row, and no users or items."""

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
from harness.data.ratings import Catalog, Ratings
from harness.data.reading.cells.arrays import Cells, as_text, joined
from harness.data.reading.cells.features import described, identifies_rows, to_features
from harness.data.reading.cells.numbering import row_numbers
from harness.data.reading.cells.numbers import TRUTH, filled, has_no_value, sample_numbers
from harness.data.reading.feedback import to_values, with_feedback
from harness.data.reading.formats.libfm import read_libfm
from harness.data.reading.layouts.roles import position_of
from harness.data.reading.log import Log, check_rows, rows_after
from harness.data.reading.names import hinted, label_position, named
from harness.data.reading.options import ReadOptions
from harness.data.reading.table import Table
from harness.data.reading.turns import results_of
from harness.data.reading.wording import counted, listed, quoted
from harness.errors import InputError
from harness.native import Runtime


def looks_like_features(table: Table, options: ReadOptions) -> bool:
    stated = options.columns if isinstance(options.columns, dict) else {}
    has_label = stated.get("rating") or label_position(table.names) is not None
    has_ids = all(
        role in stated or named(role, table.names) or hinted(role, table.names) for role in ("user", "item")
    )
    return bool(has_label) and not has_ids and not {"user", "item"} & stated.keys() and len(table.names) > 3


def read_feature_table(tables: Sequence[Table], options: ReadOptions, runtime: Runtime) -> Log:
    table = tables[0]
    label = _label(table, options)
    chosen = [position_of(name, table, "context") for name in options.context or ()]
    if label in chosen:
        raise InputError(
            f"{table.source}: column {quoted(table.names[label])} cannot be a label and a feature."
        )
    names = [table.names[n] for n in chosen or range(len(table.names)) if n != label]
    words = filled(table.head[label])
    has_classes = sample_numbers(words) is None and not all(word.lower() in TRUTH for word in words)
    pieces, ends, skipped = [], [], 0
    for each in tables:
        positions = [position_of(name, each, "context") for name in (table.names[label], *names)]
        convert = partial(_convert, has_classes, each.decimal, options)
        for piece, lacking in results_of(each.scan(positions, convert), runtime):
            pieces.append(piece)
            skipped += lacking
        ends.append(sum(len(piece[0]) for piece in pieces))
    labels, *arrays = map(joined, zip(*pieces, strict=True))
    columns = dict(zip(names, arrays, strict=True))
    unused = [name for name in names if not chosen and identifies_rows(name, columns[name], options)]
    columns = {name: array for name, array in columns.items() if name not in unused}
    if not columns:
        raise InputError(f"{table.source} has no column of features beside {quoted(table.names[label])}.")
    features = to_features(columns, table.source, options, table.decimal)
    what = f"column {quoted(table.names[label])}"
    notes = [
        f"Read as {table.description}.",
        f"A table of features. It predicts {what} from {described(features)}.",
    ]
    if unused:
        notes.append(
            f"Columns not used, as most rows differ: {listed(unused)}. Set `context` to choose others."
        )
    values = _two_classes(labels, f"{table.source}: {what}", notes) if has_classes else labels.to_numpy()
    log = _log(table.source, values, features, ends[0] if len(tables) > 1 else None, notes)
    log.skipped = skipped
    return with_feedback(log, what, options)


def read_libfm_files(paths: Sequence[Path], options: ReadOptions, runtime: Runtime) -> Log:
    labels, features, n_train = read_libfm(paths, options.encoding, runtime)
    source = str(paths[0])
    cells = Cells(pa.array(labels), "label", lambda row: f"{source}, row {row + 1} of the data")
    note = f"Read as libFM, with {counted(len(features.names), 'feature')}"
    notes = [f"{note} in {counted(len(features.group_names), 'group')}."]
    values = to_values(cells, ".", options, implicit=False)
    if (lacking := np.isnan(values)).any():
        values, features = values[~lacking], features.take(~lacking)
        n_train -= int(lacking[:n_train].sum())
    log = _log(source, values, features, n_train if len(paths) > 1 else None, notes)
    log.skipped = int(lacking.sum())
    return with_feedback(log, "the label", options)


def _label(table: Table, options: ReadOptions) -> int:
    if isinstance(options.columns, dict) and (name := options.columns.get("rating")):
        return position_of(name, table, "columns")
    found = [label_position(table.names), *named("rating", table.names)]
    if (position := next((n for n in found if n is not None), None)) is None:
        raise InputError(f"{table.source} has no column named label or target. Set `columns` to rating=NAME.")
    return position


def _convert(
    has_classes: bool, decimal: str | None, options: ReadOptions, piece: list[Cells]
) -> tuple[Any, int]:
    if has_classes:
        labels = as_text(piece[0].array)
        lacking = has_no_value(labels, options.missing)
    else:
        values = to_values(piece[0], decimal, options, implicit=False)
        labels, lacking = pa.array(values), np.isnan(values)
    return [array.filter(~lacking) for array in (labels, *(cells.array for cells in piece[1:]))], int(
        lacking.sum()
    )


def _two_classes(labels: Any, what: str, notes: list[str]) -> NDArray[np.float32]:
    classes = sorted(pc.unique(labels).to_pylist())
    if len(classes) != 2:
        raise InputError(f"{what} must hold numbers or exactly two classes, and holds {listed(classes)}.")
    notes.append(f"The class {quoted(classes[0])} is 0, and {quoted(classes[1])} is 1.")
    return pc.equal(labels, classes[1]).to_numpy(zero_copy_only=False).astype(np.float32)


def _log(source: str, values: NDArray[Any], features: Features, n_train: int | None, notes: list[str]) -> Log:
    count = len(values)
    check_rows(count, source)
    rows = Ratings(
        users=np.arange(count, dtype=np.int32),
        items=np.zeros(count, np.int32),
        values=values,
        features=features,
        catalog=Catalog(user_ids=row_numbers(count), item_ids=Ids.of(["0"]), has_ids=False),
    )
    return Log(
        source=source, rows=rows, is_test=None if n_train is None else rows_after(n_train, count), notes=notes
    )
