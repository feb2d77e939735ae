"""Collects what is wrong with a suite, and words each fault with its line and the nearest right name."""

import reprlib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import BaseModel, ValidationError

from harness.errors import InputError, suggest
from harness.suite.document import Document, Place
from harness.suite.schema import Entry, SuiteFile

Checked = TypeVar("Checked", bound=BaseModel)

_MOST_SHOWN = 20


def keys_of(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


class Problems:
    def __init__(self, document: Document, folder: Path) -> None:
        self.document = document
        self._folder = folder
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
            return model.model_validate(given, context={"folder": self._folder}, by_name=False, by_alias=True)
        except ValidationError as error:
            for path, faults in _by_path(error.errors(), given).items():
                where = moved.get(str(path[0]), (*place, *path)) if path else place
                self.add(where, _worded(model, path, faults))
            return None


def _by_path(faults: list[Any], given: Any) -> dict[Place, list[Any]]:
    """Pydantic reports each branch of a union apart. This gathers them by the value at fault."""
    grouped: dict[Place, list[Any]] = {}
    for fault in faults:
        path, value = [], given
        for step in fault["loc"]:
            if (isinstance(value, dict) and step in value) or (
                isinstance(value, list) and isinstance(step, int)
            ):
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
    if missing := [f"'{fault['loc'][-1]}'" for fault in faults if fault["type"] == "missing"]:
        return f"{' and '.join(missing)} {'is' if len(missing) == 1 else 'are'} missing."
    subject = next((f"{step}: " for step in reversed(path) if isinstance(step, str)), "")
    wanted = " or ".join(dict.fromkeys(map(_wanted, faults)))
    if faults[0]["type"] in ("value_error", "assertion_error"):
        return f"{subject}{wanted.rstrip('.')}."
    return f"{subject}should be {wanted}, not {reprlib.repr(faults[0]['input'])}."


def _wanted(fault: Any) -> str:
    if fault["type"] in ("model_type", "dict_type"):
        return "a set of `key: value` lines"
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
    advice = suggest(key, keys_of(model))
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
    if key in keys_of(Entry):
        return ["beside an entry's `use:`"]
    homes = ["at the top level"] if key in keys_of(SuiteFile) else []
    for section, field in SuiteFile.model_fields.items():
        for model in _models_in(field.annotation):
            if key in keys_of(model):
                homes.append(f"{'in an entry of' if issubclass(model, Entry) else 'under'} `{section}:`")
    return homes
