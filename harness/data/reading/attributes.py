"""Tables that describe users or items."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc

from harness.data.features import Features
from harness.data.ids import Ids
from harness.data.ratings import Ratings
from harness.data.reading.cells.arrays import as_text
from harness.data.reading.cells.features import described, identifies_rows, to_features
from harness.data.reading.cells.numbering import id_numbers
from harness.data.reading.formats.choice import open_table
from harness.data.reading.layouts.roles import position_of, with_given_names
from harness.data.reading.log import Log
from harness.data.reading.names import named, plain
from harness.data.reading.options import AttributeTable, ReadOptions, Role
from harness.data.reading.table import Table
from harness.data.reading.wording import counted, listed, quoted
from harness.errors import InputError
from harness.native import Runtime


def with_attributes(log: Log, options: ReadOptions, runtime: Runtime) -> Log:
    rows, notes = log.rows, list(log.notes)
    sides: dict[Role, AttributeTable | None] = {
        "user": options.user_attributes,
        "item": options.item_attributes,
    }
    for role, given in sides.items():
        if given is None:
            continue
        if not rows.catalog.has_ids:
            raise InputError(
                f"{log.source} is a table of features, so it has no {role}s for `{role}_attributes`."
            )
        given = given.model_copy(update={"categories": given.categories + options.categories})
        rows = _with_table(rows, role, given, runtime, notes)
    return replace(log, rows=rows, notes=notes)


def read_columns(options: AttributeTable, runtime: Runtime) -> dict[str, Any]:
    """A whole table, as an Arrow array for each column."""
    table = _opened(options)
    return dict(zip(table.names, table.whole(range(len(table.names)), runtime), strict=True))


def attributes_of(
    ids: Ids, keys: Any, columns: Mapping[str, Any], options: AttributeTable, decimal: str | None = "."
) -> Features:
    """A row for each of `ids`: that of the last of `keys` that names it, or else an empty one."""
    numbers = id_numbers(ids, keys)
    known = np.flatnonzero(numbers >= 0)
    if not len(known):
        raise InputError(
            f"{options.path} describes none of the ids in the ratings. Its ids are such as "
            f"{quoted(keys[0].as_py())}, and theirs such as {quoted(ids[0])}. Is its `id` the right one?"
        )
    features = to_features(columns, str(options.path), options, decimal)
    # One more row, with nothing in it, serves the ids that the table lacks.
    features = replace(features, starts=np.append(features.starts, features.starts[-1]))
    rows = np.full(len(ids), len(keys))
    rows[numbers[known]] = known
    return features.take(rows)


def _opened(options: AttributeTable) -> Table:
    table = open_table(options.path, options)
    return with_given_names(table, options.columns) if options.columns else table


def _with_table(
    rows: Ratings, role: Role, options: AttributeTable, runtime: Runtime, notes: list[str]
) -> Ratings:
    table = _opened(options)
    if options.id:
        key = position_of(options.id, table, "id")
    else:
        key = (
            [n for n, name in enumerate(table.names) if plain(name) == "id"] + named(role, table.names) + [0]
        )[0]
    positions = [position_of(name, table, "use") for name in options.use or ()]
    positions = positions or [n for n in range(len(table.names)) if n != key]
    keys, *arrays = table.whole([key, *positions], runtime)
    columns = {table.names[n]: array for n, array in zip(positions, arrays, strict=True)}
    unused = [
        name for name, array in columns.items() if not options.use and identifies_rows(name, array, options)
    ]
    columns = {name: array for name, array in columns.items() if name not in unused}
    if not columns:
        raise InputError(
            f"{table.source} has no column that {role}s share values of. Set its `use` to name some."
        )
    ids = getattr(rows.catalog, f"{role}_ids")
    features = attributes_of(ids, keys, columns, options, table.decimal)
    known = np.count_nonzero(np.diff(features.starts))
    note = f"Attributes of {known:,} of {counted(len(ids), role)}: {described(features)}."
    if unused:
        note += f" Not used, as most rows differ: {listed(unused)}."
    if repeats := len(keys) - pc.count_distinct(as_text(keys)).as_py():
        note += f" Passed over {counted(repeats, 'row')} whose id comes again."
    notes.append(note)
    return replace(rows, catalog=replace(rows.catalog, **{f"{role}_features": features}))  # type: ignore[arg-type]
