"""The options that say how to read a file, declared once for every command that takes one."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from harness.errors import InputError

# For each setting of the `file` data set: what its value looks like, and its help.
_OPTIONS = {
    "columns": (
        "NAMES",
        "All in order (item,user,rating,time) or some by name (user=customer,rating=stars).",
    ),
    "separator": ("TEXT", "The text between fields, or tab or space."),
    "encoding": ("NAME", "The text encoding, such as cp1252 or utf-16, if it is not UTF-8."),
    "header": ("yes|no", "Whether the first row names the columns."),
    "decimal": ("MARK", "The decimal mark: a point or a comma."),
    "scale": ("LOW,HIGH", "The lowest and highest possible rating."),
    "date_format": ("FORMAT", "day-first, month-first, a pattern such as %d/%m/%Y, s, ms, us, ns or excel."),
    "missing": ("MARKS", "What stands for no rating, such as 99."),
    "duplicates": ("POLICY", "For a repeated pair: latest, first, mean, sum or error."),
    "feedback": ("KIND", "What the values are: ratings, implicit or labels."),
    "layout": ("LAYOUT", "rows, matrix or features."),
    "format": ("FORMAT", "text, json, parquet, excel, libfm or netflix."),
    "sheet": ("NAME", "The sheet of an Excel workbook."),
    "context": ("NAMES", "Columns that describe each rating's circumstances."),
    "categories": ("NAMES", "Feature columns whose numbers are codes, not amounts."),
    "user_attributes": ("FILE", "A table that describes each user."),
    "item_attributes": ("FILE", "A table that describes each item."),
    "test": ("FILE", "A second file, whose rows the split `given` tests on."),
}


def with_read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Replaces a command's keyword `read_options` with one option for each setting.

    The command gets a dict of those that were given: with `path`, the `with:` of a `file` data set.
    """

    @functools.wraps(command)
    def gathered(**arguments: Any) -> Any:
        given = {name: value for name in _OPTIONS if (value := arguments.pop(name, None)) is not None}
        return command(**arguments, read_options=given)

    parameters = dict(inspect.signature(command, eval_str=True).parameters)
    del parameters["read_options"]
    for name, (looks, text) in _OPTIONS.items():
        flag = f"--{name.replace('_', '-')}"
        option = typer.Option(flag, metavar=looks, help=text, rich_help_panel="Reading a file")
        parameters[name] = inspect.Parameter(
            name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[str | None, option]
        )
    gathered.__signature__ = inspect.Signature(list(parameters.values()))  # type: ignore[attr-defined]
    gathered.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return gathered


def checked(read_options: dict[str, Any]) -> Any:
    """The ReadOptions that these stand for, or an InputError that names the option."""
    from pydantic import ValidationError

    from harness.data.reading import ReadOptions

    try:
        return ReadOptions.model_validate(read_options)
    except ValidationError as error:
        problem = error.errors()[0]
        name = str(problem["loc"][0])
        cause = problem["msg"].removeprefix("Value error, ")
        if name == "scale" and problem["type"] != "value_error":
            cause = "give two numbers, such as 1,5"
        raise InputError(f"--{name.replace('_', '-')} {read_options[name]!r}: {cause}.") from None
