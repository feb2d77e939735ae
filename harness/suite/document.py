"""YAML read into plain values, with the line of each, and within limits.

Only numbers, true, false and null are recognised, as in YAML 1.2: `no` is text and `1e-3` is a number.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import yaml

from harness.errors import InputError

MOST_BYTES = 256 * 1024
MOST_DEPTH = 20
MOST_VALUES = 50_000

#: The keys and list positions that lead to a value.
Place = tuple[str | int, ...]

_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,30}")
_FLOAT = re.compile(r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)")
_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
# YAML takes a no-break space for a letter, so one that indents or separates becomes part of a name.
_STRAY_SPACE = re.compile("^-?\xa0|:\xa0|\xa0$")

# The parser's words for the commonest slips, and ours.
_SLIPS = {
    "'\\t'": "YAML does not allow a tab here. Use spaces.",
    "expected <block end>": "this line does not line up with those above it. Check its indentation.",
    "mapping values are not allowed": "a key cannot start here. Check its indentation, or quote the text.",
    "could not find expected ':'": "each line needs `key: value` or `- item`, with the space.",
    "escape": "a backslash between double quotes is an escape. Use single quotes.",
}


class _Decimal(float):
    """A number that stays as typed where text is wanted, as in `name: 1.10`."""

    typed: str

    def __str__(self) -> str:
        return self.typed


@dataclass(frozen=True)
class Document:
    value: Any
    #: What messages call it, such as its path.
    source: str
    lines: dict[Place, int] = field(default_factory=dict)

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            with path.open("rb") as file:
                content = file.read(MOST_BYTES + 1)
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}.") from None
        return cls.parse(content, path)

    @classmethod
    def parse(cls, content: bytes, path: Path) -> Self:
        if len(content) > MOST_BYTES:
            raise InputError(f"{path}: a suite may hold at most {MOST_BYTES // 1024} KB.")
        try:
            builder = _Builder(yaml.parse(content, yaml.SafeLoader))
            return cls(builder.document(), str(path), builder.lines)
        except yaml.MarkedYAMLError as error:
            # A key without its colon is noticed only on the next line.
            mark = error.context_mark if "simple key" in str(error.context) else error.problem_mark
            line = mark.line + 1 if mark else 1
            nearby = b"".join(content.split(b"\n")[max(0, line - 2) : line])
            raise InputError(f"{path}:{line}: {_explained(error, nearby)}") from None
        except yaml.reader.ReaderError as error:
            line = content[: error.position].count(b"\n") + 1
            raise InputError(f"{path}:{line}: this is not plain UTF-8 text. Save it as UTF-8.") from None

    def line(self, place: Place) -> int:
        """The line of the nearest enclosing value that was written out, or 0."""
        enclosing = (place[:length] for length in range(len(place), -1, -1))
        return next((self.lines[outer] for outer in enclosing if outer in self.lines), 0)

    def locate(self, place: Place) -> str:
        return f"{self.source}:{line}" if (line := self.line(place)) else self.source


def _explained(error: yaml.MarkedYAMLError, nearby: bytes) -> str:
    # What comes with text that was pasted from a web page or a chat.
    if "\N{NO-BREAK SPACE}".encode() in nearby:
        return "this line or the one before has a no-break space. Use a plain space."
    if b"```" in nearby:
        return "this is a Markdown fence, not YAML. Delete the lines with ```."
    if isinstance(error, yaml.scanner.ScannerError | yaml.parser.ParserError):
        for words, advice in _SLIPS.items():
            if words in str(error.problem):
                return advice
    if error.context and error.context_mark:
        return f"{error.problem}, {error.context} that starts on line {error.context_mark.line + 1}."
    return f"{error.problem}."


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag == "tag:yaml.org,2002:str":
        return text
    if _INTEGER.fullmatch(text):
        return int(text)
    if _FLOAT.fullmatch(text):
        number = _Decimal(text)
        number.typed = text
        return number
    return _WORDS.get(text.lower(), text)


def _line(event: Any) -> int:
    return event.start_mark.line + 1


def _problem(event: Any, text: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=text, problem_mark=event.start_mark)


def _without_stray_space(event: Any) -> Any:
    if isinstance(event, yaml.ScalarEvent) and not event.style and _STRAY_SPACE.search(event.value):
        raise _problem(event, "a no-break space")
    return event


class _Builder:
    """Builds from the parser's events, so that it can stop as soon as a limit is passed."""

    def __init__(self, events: Iterator[Any]) -> None:
        self.lines: dict[Place, int] = {}
        self._events = map(_without_stray_space, events)
        self._anchors: dict[str, Any] = {}
        self._values = 0

    def document(self) -> Any:
        value = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                if value is not None and not (isinstance(event, yaml.ScalarEvent) and not event.value):
                    raise _problem(event, "a second YAML document starts here, and a suite is only one")
                found = self._value(event, ())
                value = value if found is None else found
        return value

    def _count(self, event: Any, place: Place) -> None:
        self._values += 1
        if self._values > MOST_VALUES:
            raise _problem(
                event, f"a suite may hold at most {MOST_VALUES:,} values, with aliases written out"
            )
        if len(place) > MOST_DEPTH:
            raise _problem(event, f"a suite may be nested at most {MOST_DEPTH} deep")

    def _value(self, event: Any, place: Place) -> Any:
        self._count(event, place)
        self.lines.setdefault(place, _line(event))
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise _problem(event, f"*{event.anchor} refers to no finished &{event.anchor} above it")
            return self._copy(self._anchors[event.anchor], event, place)
        if event.tag and not re.fullmatch("tag:yaml.org,2002:(str|int|float|bool|null|seq|map)", event.tag):
            raise _problem(event, f"a suite cannot use the YAML tag {event.tag}")
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = _scalar(event)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = [self._value(item, (*place, number)) for number, item in enumerate(self._members())]
        else:
            value = self._mapping(place)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _members(self) -> Iterator[Any]:
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            yield event

    def _mapping(self, place: Place) -> dict[str, Any]:
        mapping: dict[str, Any] = {}
        for key in self._members():
            if not isinstance(key, yaml.ScalarEvent):
                raise _problem(key, "a key must be a plain name")
            inner = (*place, key.value)
            if key.value in mapping:
                raise _problem(
                    key, f"the key '{key.value}' is repeated; it is also on line {self.lines[inner]}"
                )
            self.lines[inner] = _line(key)
            mapping[key.value] = value = self._value(next(self._events), inner)
            if key.value == "<<" and not all(isinstance(part, dict) for part in _listed(value)):
                raise _problem(key, "only mappings can be merged with <<")
        for merged in _listed(mapping.pop("<<", [])):
            mapping = mapping | {key: value for key, value in merged.items() if key not in mapping}
        return mapping

    def _copy(self, value: Any, event: Any, place: Place) -> Any:
        self._count(event, place)
        if isinstance(value, dict):
            return {key: self._copy(item, event, (*place, key)) for key, item in value.items()}
        if isinstance(value, list):
            return [self._copy(item, event, (*place, number)) for number, item in enumerate(value)]
        return value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
