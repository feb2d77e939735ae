"""The settings that say how to read a file. Each is needed only where the file leaves room for doubt."""

import codecs
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias, get_args

from pydantic import BeforeValidator, field_validator

from harness.data.loaded import RepeatPolicy
from harness.data.parameters import Parameters, parameter
from harness.data.ratings import Feedback
from harness.errors import suggest

Role = Literal["user", "item", "rating", "time"]
ROLES: tuple[Role, ...] = get_args(Role)
Format = Literal["text", "json", "parquet", "excel", "libfm", "netflix"]

#: Stands for any run of spaces and tabs.
SPACES = " "
_DATE_WORDS = ("day-first", "month-first", "s", "ms", "us", "ns", "excel")
_SEPARATOR_WORDS = {"tab": "\t", "\\t": "\t", "space": SPACES, "comma": ",", "semicolon": ";", "pipe": "|"}


def _listed(value: Any) -> Any:
    """One value, or several with commas between them, may stand for a list."""
    if isinstance(value, str):
        return [part.strip() for part in value.split(",")]
    return [value] if isinstance(value, int | float) else value


Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_listed)]


class TableOptions(Parameters):
    """How a file becomes rows and columns."""

    format: Format | None = parameter(None, "The kind of file. By default, its name and first lines tell.")
    encoding: str = parameter("utf-8", "The text encoding, such as cp1252 or utf-16.")
    separator: str | None = parameter(
        None, "The text between fields, or `tab` or `space`.", min_length=1, max_length=8
    )
    header: bool | None = parameter(None, "Whether the first row names the columns.")
    sheet: str | None = parameter(None, "The sheet of an Excel workbook.")
    decimal: Literal[".", ","] | None = parameter(None, "The decimal mark, for numbers such as 1,234.")
    missing: Names | None = parameter(None, "What stands for no value, such as 99, besides an empty cell.")
    categories: Names = parameter((), "Feature columns whose numbers are codes, not amounts.")
    list_separator: str = parameter("|", "The text between the values of a list.", min_length=1)

    @field_validator("encoding")
    @classmethod
    def _is_a_text_encoding(cls, name: str) -> str:
        try:
            "".encode(name)
        except LookupError:
            raise ValueError(f"'{name}' is not a text encoding; try utf-8, utf-16 or cp1252") from None
        return codecs.lookup(name).name

    @field_validator("separator")
    @classmethod
    def _may_be_a_word(cls, separator: str | None) -> str | None:
        if separator and set(separator) & set('"\r\n\0'):
            raise ValueError("a separator cannot hold a quote or a line end")
        return separator and _SEPARATOR_WORDS.get(separator.lower(), separator)


class AttributeTable(TableOptions):
    """A table with one row for each user, or for each item."""

    path: Path = parameter(..., "The file.")
    columns: Names | None = parameter(None, "Names for the columns, in order, if the file has no header.")
    id: str | None = parameter(None, "The column of ids. By default it is found by name, or is the first.")
    use: Names | None = parameter(None, "The columns to use. By default, all but titles and the like.")


class ReadOptions(TableOptions):
    """How a table becomes ratings."""

    layout: Literal["rows", "matrix", "features"] | None = parameter(
        None, "A rating on each row; users down and items across; or a label and features on each row."
    )
    columns: dict[str, str | None] | tuple[str, ...] | None = parameter(
        None,
        "All columns in order, such as [item, user, rating, time], "
        "or the name or number of some, such as {user: customer, rating: 3}.",
    )
    scale: Annotated[tuple[float, float] | None, BeforeValidator(_listed)] = parameter(
        None, "The lowest and highest possible rating. A value outside them is an error."
    )
    feedback: Feedback | None = parameter(None, "What the values are: ratings, implicit or labels.")
    date_format: str | None = parameter(
        None, "day-first, month-first, a pattern such as %d/%m/%Y, or a unit: s, ms, us, ns or excel."
    )
    duplicates: Literal[RepeatPolicy, "error"] | None = parameter(
        None, "What becomes of a repeated pair. By default the latest rating stays, and clicks add up."
    )
    context: Names | None = parameter(None, "Columns that describe each rating's circumstances; [] for none.")
    user_attributes: AttributeTable | None = parameter(None, "A file that describes each user.")
    item_attributes: AttributeTable | None = parameter(None, "A file that describes each item.")
    test: Path | None = parameter(None, "A second file, whose rows the split `given` tests on.")

    @field_validator("columns", mode="before")
    @classmethod
    def _may_be_one_line(cls, columns: Any) -> Any:
        if isinstance(columns, str):
            parts = [[side.strip() for side in part.split("=", 1)] for part in columns.split(",")]
            if all(len(part) == 1 for part in parts):
                return [name for (name,) in parts]
            if any(len(part) == 1 for part in parts):
                raise ValueError("write either user,item,rating or user=NAME,item=NAME")
            columns = {role: None if name in ("", "none") else name for role, name in parts}
        if isinstance(columns, dict) and (wrong := [role for role in columns if role not in ROLES]):
            raise ValueError(f"'{wrong[0]}' is not a role of a column. {suggest(wrong[0], ROLES)}")
        return columns

    @field_validator("date_format")
    @classmethod
    def _is_a_word_or_a_pattern(cls, date_format: str | None) -> str | None:
        if date_format is not None and "%" not in date_format and date_format not in _DATE_WORDS:
            raise ValueError(f"give a pattern such as %d/%m/%Y, or one of {', '.join(_DATE_WORDS)}")
        return date_format

    @field_validator("context")
    @classmethod
    def _may_be_empty(cls, names: tuple[str, ...] | None) -> tuple[str, ...] | None:
        return names and tuple(name for name in names if name)

    @field_validator("scale")
    @classmethod
    def _rises(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale and scale[0] >= scale[1]:
            raise ValueError("give the lowest rating, then the highest")
        return scale

    @field_validator("user_attributes", "item_attributes", mode="before")
    @classmethod
    def _may_be_a_path(cls, table: Any) -> Any:
        return {"path": table} if isinstance(table, str | Path) else table
