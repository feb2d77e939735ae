"""Tables with a rating on each row."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from harness.data.ids import Ids
from harness.data.ratings import Catalog, Ratings
from harness.data.reading.cells.arrays import Cells, as_text, joined
from harness.data.reading.cells.features import described, to_features
from harness.data.reading.cells.numbering import Numbering, id_cells, lookalikes
from harness.data.reading.cells.numbers import sample_numbers
from harness.data.reading.cells.times import (
    NO_TIME,
    UNITS,
    guess_format,
    has_year_last,
    order_shown,
    to_times,
)
from harness.data.reading.feedback import to_values, with_feedback
from harness.data.reading.layouts.context import evident_context, possible_context
from harness.data.reading.layouts.roles import Roles, find_roles, position_of
from harness.data.reading.log import Growing, Log, check_rows, rows_after
from harness.data.reading.names import is_code, is_count, is_total, named
from harness.data.reading.options import ROLES, ReadOptions
from harness.data.reading.table import Table
from harness.data.reading.turns import in_turns
from harness.data.reading.wording import counted, listed, quoted
from harness.errors import InputError
from harness.native import Runtime

_FOOT_ROWS = 4


class Batch(NamedTuple):
    """A piece, converted as far as it can be without the pieces before it."""

    users: Any
    items: Any
    values: NDArray[np.float32] | float
    times: NDArray[np.int64] | None
    extras: list[Any]
    skipped: int


def read_rows(tables: Sequence[Table], options: ReadOptions, runtime: Runtime) -> Log:
    """The rows of a table, followed by those of its test table if there is one."""
    all_roles = [find_roles(table, options) for table in tables]
    table, roles = tables[0], all_roles[0]
    _check_alike(tables, all_roles)
    implicit = _is_implicit(table, roles, options)
    formats = _date_formats(tables, all_roles, options)
    extras = (
        roles.context if options.context is not None or len(tables) > 1 else possible_context(table, roles)
    )

    expected = sum(each.expected_rows for each in tables)
    users, items, values = (Growing(dtype, expected) for dtype in (np.int32, np.int32, np.float32))
    times = None if roles.time is None else Growing(np.int64, expected)
    user_numbering, item_numbering = Numbering(), Numbering()
    extra_pieces, skipped, ends = [], [], []

    def add_rest(batch: Batch) -> None:
        check_rows(values.length + len(batch.users), table.source)
        values.extend(len(batch.users))[:] = batch.values
        if times is not None:
            times.extend(len(batch.users))[:] = batch.times
        extra_pieces.append(batch.extras)
        skipped.append(batch.skipped)

    stages: list[Callable[[Batch], None]] = [
        add_rest,
        lambda batch: user_numbering.number(batch.users, users.extend(len(batch.users))),
        lambda batch: item_numbering.number(batch.items, items.extend(len(batch.items))),
    ]
    for each, its, date_format in zip(tables, all_roles, formats, strict=True):
        positions = [n for n in (its.user, its.item, its.rating, its.time, its.clock) if n is not None]
        positions += (
            extras if each is table else [position_of(table.names[n], each, "context") for n in extras]
        )
        convert = partial(_convert, its, each.decimal, date_format, implicit, options)
        in_turns(each.scan(positions, convert, n_ids=2), stages, runtime)
        ends.append(users.length)

    user_ids, user_numbers = user_numbering.finish(users.values(), f"{table.source}: the user")
    item_ids, item_numbers = item_numbering.finish(items.values(), f"{table.source}: the item")
    if table.headed and roles.rating is None:
        _check_one_header(table, roles, user_ids, item_ids)
    notes = [f"Read as {table.description}.", _roles_note(table, roles, implicit, formats[0])]
    notes += lookalikes(user_ids, "user") + lookalikes(item_ids, "item")
    rows = Ratings(
        users=user_numbers,
        items=item_numbers,
        values=values.values(),
        times=None if times is None else _without_gaps(times.values(), notes),
        catalog=Catalog(user_ids=user_ids, item_ids=item_ids),
    )
    is_test = rows_after(ends[0], len(rows)) if len(tables) > 1 else None
    log = Log(source=table.source, rows=rows, is_test=is_test, skipped=sum(skipped), notes=notes)
    log = with_feedback(log, f"column {quoted(table.names[roles.rating or 0])}", options, implicit)
    columns = {table.names[n]: joined(pieces) for n, *pieces in zip(extras, *extra_pieces, strict=True)}
    return _with_context(log, columns, table, roles, options, runtime)


def _convert(
    roles: Roles,
    decimal: str | None,
    date_format: str | None,
    implicit: bool,
    options: ReadOptions,
    piece: list[Cells],
) -> Batch:
    (piece[0], no_user), (piece[1], no_item) = id_cells(piece[0]), id_cells(piece[1])
    skipped = 0
    if (lacking := no_user | no_item | _totals(piece[0]) | _totals(piece[1])).any():
        is_blank = no_user & no_item
        if roles.rating is not None:
            is_blank &= pc.equal(as_text(piece[2].array), "").to_numpy(zero_copy_only=False)
        skipped = int(np.count_nonzero(lacking & ~is_blank))
        piece = [cells.filter(~lacking) for cells in piece]
    values: Any = 1.0
    if roles.rating is not None:
        values = to_values(piece.pop(2), decimal, options, implicit)
        if (lacking := np.isnan(values)).any():
            skipped += int(np.count_nonzero(lacking))
            piece, values = [cells.filter(~lacking) for cells in piece], values[~lacking]
    times = None
    if roles.time is not None:
        when = piece.pop(2)
        if roles.clock is not None:
            both = pc.binary_join_element_wise(as_text(when.array), as_text(piece.pop(2).array), " ")
            when = replace(when, array=pc.utf8_trim_whitespace(both))
        times = to_times(when, date_format, decimal, options.missing)
    return Batch(piece[0].array, piece[1].array, values, times, [cells.array for cells in piece[2:]], skipped)


def _totals(ids: Cells) -> NDArray[np.bool_]:
    """Marks a row at the foot of a sheet whose id is "Total", if no other row has that id."""
    marked = np.zeros(len(ids.array), np.bool_)
    for row in range(len(marked))[-_FOOT_ROWS:] if ids.ends_table else ():
        name = str(ids.array[row].as_py())
        marked[row] = is_total(name) and pc.equal(ids.array, name).true_count == 1
    return marked


def _check_alike(tables: Sequence[Table], all_roles: Sequence[Roles]) -> None:
    for role in ("rating", "time"):
        has = [getattr(roles, role) is not None for roles in all_roles]
        if len(set(has)) > 1:
            raise InputError(
                f"{tables[has.index(True)].source} has a {role} column, and "
                f"{tables[has.index(False)].source} has none. To do without it, set `columns` to {role}=none."
            )


def _check_one_header(table: Table, roles: Roles, user_ids: Ids, item_ids: Ids) -> None:
    """Files that were joined end to end repeat their header, and with no rating it would pass for a row."""
    user, item = table.names[roles.user], table.names[roles.item]
    if pc.index(item_ids.to_arrow(), item).as_py() >= 0 and pc.index(user_ids.to_arrow(), user).as_py() >= 0:
        raise InputError(
            f"{table.source} has its header ({listed([user, item])}) among its rows. Delete that line."
        )


def _is_implicit(table: Table, roles: Roles, options: ReadOptions) -> bool:
    if roles.rating is None:
        if options.feedback not in (None, "implicit"):
            raise InputError(f"{table.source} has no column of {options.feedback}. Set `columns` to name it.")
        return True
    name = table.names[roles.rating]
    if (is_code(name) or named("user", [name]) or named("item", [name])) and not options.scale:
        raise InputError(
            f"{table.source}: column {quoted(name)} holds ids, not ratings. Set `columns`, or `scale`."
        )
    if options.feedback or options.scale:
        return options.feedback == "implicit"
    return is_count(name) and min(sample_numbers(table.head[roles.rating]) or [0]) >= 0


def _date_formats(
    tables: Sequence[Table], all_roles: Sequence[Roles], options: ReadOptions
) -> list[str | None]:
    """For each table. One date that shows the order of day and month settles it for every file."""
    timed = [
        (table, roles.time) for table, roles in zip(tables, all_roles, strict=True) if roles.time is not None
    ]
    if options.date_format or not timed:
        return [options.date_format] * len(tables)
    if any(has_year_last(table.head[time]) for table, time in timed):
        pieces = (task()[0] for table, time in timed for task in table.scan([time], list))
        return [order_shown(pieces)] * len(tables)
    guesses = [guess_format(table.head[time], table.headed) for table, time in timed]
    # Small numbers that count steps may, in one file alone, look like years or a spreadsheet's days.
    return ["s" if guess in ("excel", "%Y") and "s" in guesses else guess for guess in guesses]


def _without_gaps(times: NDArray[np.int64], notes: list[str]) -> NDArray[np.int64] | None:
    if times.min(initial=0) > NO_TIME:
        return times
    lacking = times == NO_TIME
    if lacking.all():
        return None
    times[lacking] = times[~lacking].min()
    notes.append(f"Gave the earliest time to {counted(int(lacking.sum()), 'row')} with none.")
    return times


def _roles_note(table: Table, roles: Roles, implicit: bool, date_format: str | None) -> str:
    def column(position: int) -> str:
        return quoted(table.names[position]) if table.headed else f"column {position + 1}"

    parts = {role: column(getattr(roles, role)) for role in ROLES if getattr(roles, role) is not None}
    if roles.clock is not None:
        parts["time"] += f" and {column(roles.clock)}"
    if date_format and "time" in parts:
        parts["time"] += f" ({UNITS[date_format][1] if date_format in UNITS else date_format})"
    if "rating" in parts and table.decimal == ",":
        parts["rating"] += " (decimal comma)"
    note = f"Columns: {', '.join(f'{role} is {text}' for role, text in parts.items())}."
    if roles.assumed:
        note += " No name tells users from items: if they are the other way round, set `columns`."
    if implicit:
        note += f" This is implicit feedback, {'with no ratings' if roles.rating is None else 'in counts'}."
    return note


def _with_context(
    log: Log, columns: dict[str, Any], table: Table, roles: Roles, options: ReadOptions, runtime: Runtime
) -> Log:
    notes = list(log.notes)
    if columns and not roles.context:
        is_open = log.rows.catalog.feedback != "implicit" and options.duplicates is None
        evident = evident_context(log.rows, columns, options, runtime) if is_open else []
        columns = {name: columns[name] for name in evident}
    features = to_features(columns, table.source, options, table.decimal) if columns else None
    if features is not None:
        why = (
            "" if roles.context else " They tell apart the ratings of a pair; set `context` to choose others."
        )
        notes.append(f"Context: {described(features)}.{why}")
    if unused := [table.names[n] for n in roles.unused if table.names[n] not in columns]:
        notes.append(f"Columns not used: {listed(unused)}. Set `context` to give some to models.")
    return replace(log, rows=replace(log.rows, features=features) if features else log.rows, notes=notes)
