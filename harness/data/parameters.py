"""Frozen, validated settings: the base of every plugin."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, field_validator


def _suite_name(field: str) -> str:
    # `epochs` is the name of Algorithm's training method, so the field needs another.
    return "epochs" if field == "n_epochs" else field


class Parameters(BaseModel):
    """Each annotated attribute is a parameter that a suite can set."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        defer_build=True,
        protected_namespaces=(),
        alias_generator=_suite_name,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @field_validator("*", mode="wrap")
    @classmethod
    def _truth_is_no_number(cls, given: Any, validate: Callable[[Any], Any]) -> Any:
        value = validate(given)
        if isinstance(given, bool) and type(value) in (int, float):
            raise ValueError(f"should be a number, not {str(given).lower()}")
        return value

    @field_validator("*")
    @classmethod
    def _paths_start_at_the_suite(cls, value: Any, info: ValidationInfo) -> Any:
        if isinstance(value, list):
            return [cls._paths_start_at_the_suite(item, info) for item in value]
        if isinstance(value, Path):
            return (info.context or {}).get("folder", Path.cwd()) / value.expanduser()
        return value


class Plugin(Parameters):
    """Anything that a hook registers by name."""

    #: Modules to import before any clock starts. If one is missing, the suite is refused.
    requires: ClassVar[tuple[str, ...]] = ()
    #: What to give `pip install` to get those modules.
    install: ClassVar[str | None] = None


def parameter(default: Any, help: str, **limits: Any) -> Any:
    """A parameter with help text, and limits such as `ge=1`. A default of `...` makes it required."""
    return Field(default, description=help, **limits)
