"""Which column is the user, the item, the rating and the time."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.data.reading.cells.numbers import TRUTH, filled, looks_numeric, sample_numbers
from harness.data.reading.names import hinted, is_code, is_row_number, named, names_both_ids, plain
from harness.data.reading.options import ROLES, ReadOptions, Role
from harness.data.reading.table import Table
from harness.data.reading.wording import listed, quoted
from harness.errors import InputError, suggest

_SAY_WHICH = (
    "Set `columns` to all of them in order, such as item,user,rating,time, "
    "or to some by name or number, such as user=customer,rating=3."
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = rf"(?i)\d+[-/.年]\d+[-/.月]\d+|\d[- ]{_MONTH}[- ,]+\d\d|{_MONTH} +\d\d?(st|nd|rd|th)?,? \d\d"
_CLOCK = r"(?i)\d\d?:\d\d(:\d\d(\.\d+)?)? ?([ap]m)?"
_ASIN_OR_ISBN = r"B0[0-9A-Z]{8}|\d{9}[\dX]"
_NOT_RATINGS = ("price", "amount", "age", "year", "position", "rank", "duration")


@dataclass(frozen=True)
class Roles:
    """Positions of columns."""

    user: int
    item: int
    rating: int | None
    time: int | None
    #: A time of day that goes with the dates in `time`.
    clock: int | None
    context: list[int]
    unused: list[int]
    #: Whether it was only their order that told users from items.
    assumed: bool


def with_given_names(table: Table, names: Sequence[str]) -> Table:
    if len(names) > len(table.names):
        raise InputError(
            f"`columns` has {len(names)} names, and {table.source} has {len(table.names)} columns."
        )
    return replace(table, names=[*names, *table.names[len(names) :]], headed=True)


def position_of(name: str, table: Table, setting: str) -> int:
    """A column by its name, in any case, or by its number from 1."""
    for spelling in (str, plain):
        found = [n for n, each in enumerate(table.names) if spelling(each) == spelling(name)]
        if len(found) > 1:
            raise InputError(f"{table.source} has {len(found)} columns called {quoted(name)}. Give a number.")
        if found:
            return found[0]
    if name.isdecimal() and 1 <= int(name) <= len(table.names):
        return int(name) - 1
    hint = suggest(name, table.names[:50])
    raise InputError(f"{table.source} has no column {quoted(name)}, which `{setting}` names. {hint}")


def find_roles(table: Table, options: ReadOptions) -> Roles:
    roles = _stated(table, options)
    context = [position_of(name, table, "context") for name in options.context or ()]
    taken = [n for n in (*roles.values(), *context) if n is not None]
    if twice := [n for n in taken if taken.count(n) > 1]:
        raise InputError(
            f"{table.source}: the settings give column {quoted(table.names[twice[0]])} two roles."
        )
    free = [n for n in range(len(table.names)) if n not in taken]

    def assign(role: Role, position: int | None) -> None:
        if role not in roles and position is not None:
            roles[role] = position
            free.remove(position)

    for role in ROLES:
        if role not in roles:
            assign(role, _by_name(role, table, free))
    if isinstance(options.columns, tuple):
        roles = {"rating": None, "time": None} | roles
    if len(table.names) in (3, 4) or not table.headed:
        assign("time", next((n for n in free if _holds_times(table, n)), None))
    assumed = "user" not in roles and "item" not in roles
    for role, position in _ids_by_order(table, free, roles):
        assign(role, position)
    if "rating" not in roles:
        assign("rating", _unnamed_rating(table, free))
    if "time" not in roles and not table.headed and free:
        assign("time", _unnamed_time(table, free, roles.get("rating")))
    user, item, time = roles["user"], roles["item"], roles.get("time")
    assert user is not None and item is not None
    clock = next((n for n in free if time is not None and _is_clock(table, n, time)), None)
    unused = [n for n in free if n != clock and filled(table.head[n])]
    return Roles(user, item, roles.get("rating"), time, clock, context, unused, assumed)


def _stated(table: Table, options: ReadOptions) -> dict[str, int | None]:
    columns = options.columns
    if isinstance(columns, tuple):
        # A list of the file's own names, rather than of roles, gives the roles in their usual order.
        columns = None if names_both_ids(columns) else dict(zip(ROLES, columns, strict=False))
    for role in ("user", "item"):
        if columns and not columns.get(role, role):
            raise InputError(
                f"Ratings need a {role} column. For a table with none, set `layout` to features."
            )
    return {
        role: position_of(name, table, "columns") if name else None for role, name in (columns or {}).items()
    }


def _by_name(role: Role, table: Table, free: list[int]) -> int | None:
    found = [n for n in named(role, table.names) if n in free and _may_hold(role, table, n)]
    rivals = [n for n in found if plain(table.names[n]) == plain(table.names[found[0]])]
    if not found and role == "time":
        # "play time" is no time of day, and "created at" is as good as "updated at".
        return next((n for n in hinted(role, table.names) if n in free and _holds_times(table, n)), None)
    rivals = rivals or [n for n in hinted(role, table.names) if n in free and _may_hold(role, table, n)]
    if len(rivals) > 1:
        names = listed([table.names[n] for n in rivals])
        raise InputError(f"{table.source}: any of {names} could be the {role}. {_SAY_WHICH}")
    return rivals[0] if rivals else None


def _may_hold(role: Role, table: Table, position: int) -> bool:
    """A `note` may be prose, and a `time` may be "weekend"."""
    cells, name = filled(table.head[position]), plain(table.names[position])
    if role == "rating":
        is_truth = all(cell.lower() in TRUTH for cell in cells)
        return name in ("rating", "ratings", "stars") or is_truth or sample_numbers(cells) is not None
    if role == "time":
        dates = sum(bool(looks_numeric(cell) or re.search(_DATE, cell)) for cell in cells)
        return 2 * dates >= len(cells) > 0 or (name in ("timestamp", "datetime", "date") and bool(cells))
    return True


def _holds_times(table: Table, position: int) -> bool:
    """Whether a column holds dates or, unless it is where ids stand, numbers the size of Unix times."""
    cells = filled(table.head[position])
    if numbers := sample_numbers(cells):
        is_unix = any(all(3e8 <= number / unit < 4e9 for number in numbers) for unit in (1, 1e3, 1e6, 1e9))
        may_be_ids = position < 2 and not hinted("time", [table.names[position]])
        return is_unix and not may_be_ids and not is_code(table.names[position])
    return bool(cells) and all(len(cell) < 40 and re.search(_DATE, cell) for cell in cells)


def _ids_by_order(table: Table, free: list[int], roles: dict[str, int | None]) -> list[tuple[Role, int]]:
    lacking: list[Role] = [role for role in ROLES[:2] if role not in roles]
    if not lacking:
        return []
    room = len(lacking) + ("rating" not in roles)
    candidates = [n for n in free if len(free) <= room or not _numbers_rows(table, n)]
    if len(candidates) < len(lacking):
        raise InputError(
            f"{table.source} needs a user and an item column, and has {listed(table.names)}. "
            "If its columns were not told apart, set `separator`."
        )
    if table.headed and len(candidates) > room:
        raise InputError(
            f"{table.source}: none of {listed(table.names)} is named as the {lacking[0]}. {_SAY_WHICH} "
            "For a matrix or a table of features, set `layout`."
        )
    for position in candidates[: len(lacking)]:
        cells = table.head[position]
        if cells.count("") > max(2, 0.2 * len(cells)) or any(
            re.fullmatch(r"-?\d[.,][1-9]\d?", cell) for cell in cells
        ):
            raise InputError(
                f"{table.source}: column {quoted(table.names[position])} has holes or fractions, "
                f"unlike ids. If this is a matrix, set `layout` to matrix. {_SAY_WHICH}"
            )
    if len(lacking) == 2 and _are_products(table, candidates[0]) and not _are_products(table, candidates[1]):
        lacking.reverse()
    return list(zip(lacking, candidates, strict=False))


def _numbers_rows(table: Table, position: int) -> bool:
    cells = table.head[position]
    return is_row_number(table.names[position]) and len(set(cells)) == len(cells)


def _are_products(table: Table, position: int) -> bool:
    cells = table.head[position]
    return all(re.fullmatch(_ASIN_OR_ISBN, cell) for cell in cells) and not all(map(str.isdecimal, cells))


def _unnamed_rating(table: Table, free: list[int]) -> int | None:
    if not table.headed:
        return free[0] if free else None
    others = [n for n in free if not is_row_number(table.names[n]) and not is_code(table.names[n])]
    others = [n for n in others if not plain(table.names[n]).endswith("id")]
    numeric = [
        n for n in others if sample_numbers(table.head[n]) and plain(table.names[n]) not in _NOT_RATINGS
    ]
    if numeric and len(others) > 1:
        raise InputError(
            f"{table.source}: no column is named as the rating. Set `columns` to say which of "
            f"{listed([table.names[n] for n in numeric])} it is, such as rating={table.names[numeric[0]]}, "
            "or to rating=none for implicit feedback."
        )
    return numeric[0] if numeric else None


def _unnamed_time(table: Table, free: list[int], rating: int | None) -> int | None:
    numbers = sample_numbers(table.head[free[0]])
    if not numbers or rating is None:
        return None
    # Small numbers may count steps. They may as well be the ratings, behind an extra column of ids,
    # or the last column of a matrix.
    is_like_ratings = max(numbers) <= 10 and len(set(numbers)) < len(numbers)
    if len(free) > 1 or is_like_ratings:
        raise InputError(
            f"{table.source} has no header, and the rating could be column {rating + 1} or {free[0] + 1}. "
            f"{_SAY_WHICH} For a matrix, set `layout`."
        )
    return free[0]


def _is_clock(table: Table, position: int, time: int) -> bool:
    cells, dates = filled(table.head[position]), filled(table.head[time])
    is_named = not table.headed or bool(named("time", [table.names[position]]))
    dates_are_bare = not any(":" in date or looks_numeric(date) for date in dates)
    return is_named and dates_are_bare and bool(cells) and all(re.fullmatch(_CLOCK, cell) for cell in cells)
