"""Collects what is wrong with a suite, and words each fault with its line and the nearest right name."""

import reprlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from harness.data.filters import Filters
from harness.errors import InputError, cause_of, suggest
from harness.plugin.algorithm import Algorithm
from harness.suite.document import Document, Place
from harness.suite.schema import Entry, SuiteFile

Checked = TypeVar("Checked", bound=BaseModel)

_MOST_SHOWN = 20


def bracket_advice(text: str) -> str:
    return f"A list goes in brackets, as in [{text.strip('()')}]."


def _keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


class Problems:
    def __init__(self, document: Document, folder: Path) -> None:
        self.document = document
        self._context = {"folder": folder}
        self._found: dict[str, int] = {}

    def add(self, place: Place, message: str) -> None:
        self._found[f"{self.document.locate(place)}: {message}"] = self.document.line(place)

    def raise_any(self) -> None:
        messages = sorted(self._found, key=self._found.__getitem__)
        if len(messages) > _MOST_SHOWN:
            messages[_MOST_SHOWN:] = [f"... and {len(messages) - _MOST_SHOWN} more."]
        if messages:
            raise InputError("\n".join(messages))

    def validate(
        self, model: type[Checked], given: Any, place: Place, moved: Mapping[str, Place] = {}
    ) -> Checked | None:
        """The model, or None with its faults noted. `moved` has the places of keys from elsewhere."""
        try:
            checked = model.model_validate(given, context=self._context, by_name=False, by_alias=True)
            # Results, the cache and the workers all need it as JSON.
            checked.model_dump(mode="json", warnings=False)
            return checked
        except ValidationError as error:
            for path, faults in _by_path(error.errors(), given).items():
                where = moved.get(str(path[0]), (*place, *path)) if path else place
                self.add(where, _worded(model, path, faults))
        except Exception as error:
            # A plugin's own validator raised, or a parameter has a type that cannot be checked or saved.
            self.add(place, f"the parameters of {model.__name__} do not work: {cause_of(error)}")
        return None


def _by_path(faults: list[Any], given: Any) -> dict[Place, list[Any]]:
    """Pydantic reports each branch of a union apart. This gathers them by the value at fault."""
    grouped: dict[Place, list[Any]] = {}
    for fault in faults:
        path, value = [], given
        for step in fault["loc"]:
            steps = range(len(value)) if isinstance(value, list) else value if isinstance(value, dict) else ()
            if step in steps:
                path.append(step)
                value = value[step]
        grouped.setdefault(tuple(path), []).append(fault)
    # A misspelt key is also a missing one, and a fault inside a value makes its other branches moot.
    return {
        path: faults
        for path, faults in grouped.items()
        if not any(
            other[: len(path)] == path and (faults[0]["type"] != "missing" or _is_unknown_key(inner))
            for other, inner in grouped.items()
            if len(other) > len(path)
        )
    }


def _is_unknown_key(faults: list[Any]) -> bool:
    return bool(faults[0]["type"] == "extra_forbidden")


def _worded(model: type[BaseModel], path: Place, faults: list[Any]) -> str:
    if _is_unknown_key(faults):
        return _unknown_key(model, path)
    subject = next((f"{step}: " for step in reversed(path) if isinstance(step, str)), "")
    if missing := [fault["loc"][-1] for fault in faults if fault["type"] == "missing"]:
        if isinstance(missing[-1], int):
            return f"{subject}should be a list of {missing[-1] + 1} values."
        return f"{' and '.join(map(repr, missing))} {'is' if len(missing) == 1 else 'are'} missing."
    wanted = " or ".join(dict.fromkeys(map(_wanted, faults)))
    if faults[0]["type"] in ("value_error", "assertion_error"):
        return f"{subject}{wanted.rstrip('.')}."
    given = faults[0]["input"]
    message = f"{subject}should be {wanted}, not {'empty' if given is None else reprlib.repr(given)}."
    if faults[0]["type"] == "list_type" and isinstance(given, str | int | float):
        return f"{message} {bracket_advice(str(given))}"
    if issubclass(model, Algorithm) and len(path) == 1 and isinstance(given, list) and "list" not in wanted:
        return f"{message} To try several values, use `tune:` or `sweep:` in place of `with:`."
    return message


def _wanted(fault: Any) -> str:
    if fault["type"] in ("model_type", "dict_type"):
        return "a set of `key: value` lines"
    if fault["type"].startswith(("date_", "datetime_")):
        return "a date such as 2005-06-01"
    if fault["type"] == "too_short":
        return f"a list of at least {fault['ctx']['min_length']}"
    message: str = fault["msg"].removeprefix("Value error, ").removeprefix("Input should be ")
    return message.partition(", unable to parse")[0].partition(", got a number")[0]


def _unknown_key(model: type[BaseModel], path: Place) -> str:
    *outer, key = path
    for step in outer:
        field = next((field for field in model.model_fields.values() if field.alias == step), None)
        if field is not None:
            model = next(_models_in(field.annotation), model)
    advice = suggest(key, _keys_of(model))
    near = advice.startswith("Did you mean")
    if homes := _homes_of(str(key)):
        advice = f"It belongs {' or '.join(homes)}; check its indentation.{f' {advice}' if near else ''}"
    elif not near and issubclass(model, Entry):
        advice = f"An entry is a bare name, or `use: NAME` with its parameters under `with:`. {advice}"
    return f"unknown key '{key}'. {advice}"


def _models_in(annotation: Any) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for argument in get_args(annotation):
        yield from _models_in(argument)


def _homes_of(key: str) -> list[str]:
    if key in _keys_of(Entry):
        return ["beside an entry's `use:`"]
    homes = ["at the top level"] if key in _keys_of(SuiteFile) else []
    for section, field in SuiteFile.model_fields.items():
        for model in _models_in(field.annotation):
            if key in _keys_of(model):
                homes.append(f"{'in an entry of' if issubclass(model, Entry) else 'under'} `{section}:`")
    return [*homes, "under the data set's `filters:`"] if key in _keys_of(Filters) else homes
