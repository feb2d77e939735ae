"""Objects taken apart into JSON and plain arrays, so that they are saved and shared without pickle."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import NDArray


class UnknownClass(LookupError):
    """Something was saved by a plugin that is not loaded."""


class Stored:
    """An object whose state is arrays, numbers, text, None, other Stored objects, or containers of them.

    Saved files name a class by its top-level package and its own name, so it may move between modules.
    Only where a package has two classes of one name is the module recorded too.
    """

    _classes: ClassVar[dict[str, dict[str, type["Stored"]]]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        Stored._classes.setdefault(_saved_name(cls), {})[cls.__module__] = cls

    def state(self) -> dict[str, Any]:
        """What to save: a dataclass's fields, or else every attribute."""
        if dataclasses.is_dataclass(self):
            return {field.name: getattr(self, field.name) for field in dataclasses.fields(self) if field.init}
        return dict(vars(self))

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """The inverse of `state`. A dataclass goes through its constructor, and so through its checks."""
        if dataclasses.is_dataclass(cls):
            return cls(**state)
        restored = cls.__new__(cls)
        vars(restored).update(state)
        return restored


def _saved_name(cls: type) -> str:
    return f"{cls.__module__.partition('.')[0]}.{cls.__name__}"


def pack(value: object) -> tuple[Any, list[NDArray[Any]]]:
    """A JSON-ready outline of `value`, and the arrays to which it refers by position."""
    arrays: dict[int, tuple[int, NDArray[Any]]] = {}
    return _outline(value, arrays), [array for _, array in arrays.values()]


# Not nested in `pack`: a recursive closure is a cycle, which would keep gigabytes alive until a collection.
def _outline(part: object, arrays: dict[int, tuple[int, NDArray[Any]]]) -> Any:
    """`arrays` gets each array once, with its position, under its id."""
    if isinstance(part, np.generic):
        return _outline(part.item(), arrays)
    if part is None or isinstance(part, bool | int | float | str):
        return part
    if isinstance(part, np.ndarray) and not part.dtype.hasobject:
        return {"array": arrays.setdefault(id(part), (len(arrays), part))[0]}
    if isinstance(part, Stored):
        name = _saved_name(type(part))
        where = {"module": type(part).__module__} if len(Stored._classes[name]) > 1 else {}
        return {"class": name, **where, "state": _outline(part.state(), arrays)}
    if isinstance(part, dict):
        return {"dict": [[_outline(key, arrays), _outline(item, arrays)] for key, item in part.items()]}
    if type(part) is tuple:
        return {"tuple": [_outline(item, arrays) for item in part]}
    if isinstance(part, list):
        return [_outline(item, arrays) for item in part]
    raise TypeError(f"a {type(part).__name__} cannot be stored as plain arrays")


def unpack(outline: Any, arrays: Sequence[NDArray[Any]]) -> Any:
    """The inverse of `pack`. It builds only Stored classes that are imported already."""
    match outline:
        case {"array": int(position)}:
            return arrays[position]
        case {"class": str(name), "state": state}:
            namesakes = Stored._classes.get(name, {})
            if not namesakes:
                raise UnknownClass(f"no loaded plugin defines {name}")
            cls = namesakes.get(outline.get("module")) or next(iter(namesakes.values()))
            return cls.from_state(unpack(state, arrays))
        case {"dict": pairs}:
            return {unpack(key, arrays): unpack(item, arrays) for key, item in pairs}
        case {"tuple": items}:
            return tuple(unpack(items, arrays))
        case list():
            return [unpack(item, arrays) for item in outline]
    return outline
