"""Finds plugins, by entry point and in a suite's own files, and looks them up by name."""

import importlib.util
import inspect
import reprlib
import traceback
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

import pluggy

from harness.data.parameters import Plugin
from harness.errors import InputError, cause_of, suggest
from harness.plugin import hooks
from harness.plugin.algorithm import Algorithm, Output
from harness.plugin.dataset import Dataset, Split
from harness.plugin.files import import_file, neighbours_of, open_folders_of, refuse_namesakes
from harness.plugin.metric import Metric
from harness.plugin.needs import Need
from harness.plugin.reporter import Reporter

P = TypeVar("P", bound=Plugin)

#: Each kind of plugin, by its key in a suite. Its hook is that key after `harness_`.
KINDS: dict[str, type[Plugin]] = {
    "algorithms": Algorithm,
    "datasets": Dataset,
    "splits": Split,
    "metrics": Metric,
    "reporters": Reporter,
}


@dataclass(frozen=True)
class Origin:
    """An installed package, or a suite's plugin file, which has no version."""

    package: str
    version: str = ""

    def __str__(self) -> str:
        return f"{self.package} {self.version}".strip()


@dataclass(frozen=True)
class Registered(Generic[P]):
    name: str
    cls: type[P]
    origin: Origin

    def missing_requirement(self) -> str | None:
        """What to install before this plugin can run, or None."""
        for module in self.cls.requires:
            package = module.partition(".")[0]
            if importlib.util.find_spec(package) is None:
                advice = f'pip install "{self.cls.install or package}"'
                return f"'{self.name}' needs {package}, which is not installed. Run: {advice}"
        return None


class Registry:
    """Every installed plugin, and those in `files`.

    An installed plugin that is broken goes into `problems` and the others load. A broken file is an error,
    since the suite asked for it.
    """

    def __init__(self, files: Iterable[Path] = ()) -> None:
        self.problems: list[str] = []
        #: The plugin files, and the modules that they import from their own folders.
        self.local_files: list[Path] = []
        self._manager = pluggy.PluginManager("harness")
        self._manager.add_hookspecs(hooks)
        self._claims: dict[type[Plugin], dict[str, list[Registered[Any]]]] = {
            base: {} for base in KINDS.values()
        }
        # Each use of a package's name or version parses its metadata again.
        origin_of = cache(lambda package: Origin(package.name, package.version))
        for point in sorted(entry_points(group="harness"), key=lambda point: point.value):
            origin = origin_of(point.dist) if point.dist else Origin(point.module)
            try:
                self._add(point.load(), origin)
            except (Exception, SystemExit) as error:
                self.problems.append(f"Plugin {point.value} from {origin} did not load: {cause_of(error)}")
        if files := list(dict.fromkeys(files)):
            refuse_namesakes(files)
            open_folders_of(files)
        for path in files:
            try:
                self._add(import_file(path), Origin(path.name))
            except (Exception, SystemExit) as error:
                raise InputError(f"{_place(path, error)}: {cause_of(error)}") from error
            self.local_files += [path, *neighbours_of(path)]

    def all(self, base: type[P]) -> list[Registered[P]]:
        """Every plugin of one kind, by name. A name that two plugins claim appears twice."""
        return [claim for _, claims in sorted(self._claims[base].items()) for claim in claims]

    def find(self, base: type[P], name: str) -> Registered[P]:
        claims = self._claims[base].get(name)
        if not claims:
            unknown = f"unknown {base.__name__.lower()} '{name}'. {suggest(name, self._claims[base])}"
            raise InputError("\n".join([unknown, *self.problems]))
        if len(claims) > 1:
            raise InputError(_conflict(claims))
        return claims[0]

    def conflicts(self) -> list[str]:
        return [
            _conflict(claims) for names in self._claims.values() for claims in names.values() if claims[1:]
        ]

    def _add(self, plugin: object, origin: Origin) -> None:
        if self._manager.is_registered(plugin):
            return
        self._manager.register(plugin, name=f"{origin}:{id(plugin)}")
        callers = self._manager.get_hookcallers(plugin) or []
        hook_names = [f"harness_{kind}" for kind in KINDS]
        if not callers:
            raise InputError("it has no hook. Mark one with @harness.hookimpl, such as harness_algorithms.")
        found = []
        for caller in callers:
            if caller.name not in hook_names:
                raise InputError(f"unknown hook '{caller.name}'. {suggest(caller.name, hook_names)}")
            base = KINDS[caller.name.removeprefix("harness_")]
            others = self._manager.get_plugins() - {plugin}
            # Pluggy drops the None of a hook that forgot to return.
            for classes in self._manager.subset_hook_caller(caller.name, others)() or [None]:
                _check_classes(caller.name, classes, base)
                found += [(base, Registered(name, cls, origin)) for name, cls in classes.items()]
        for base, claim in found:
            self._claims[base].setdefault(claim.name, []).append(claim)


def _conflict(claims: list[Registered[Any]]) -> str:
    packages = " and ".join(str(claim.origin) for claim in claims)
    return f"the name '{claims[0].name}' is claimed by {packages}. Rename or remove one."


def _check_classes(hook: str, classes: object, base: type[Plugin]) -> None:
    if not isinstance(classes, Mapping):
        raise InputError(f"{hook} must return a dict of names and classes, not {reprlib.repr(classes)}")
    for name, cls in classes.items():
        if not (isinstance(name, str) and isinstance(cls, type) and issubclass(cls, base)):
            raise InputError(f"{hook} must give {name!r} a subclass of harness.{base.__name__}, not {cls!r}")
        if inspect.isabstract(cls):
            raise InputError(f"{cls.__name__} must define {', '.join(sorted(cls.__abstractmethods__))}")
        _check_declarations(cls, base)


def _check_declarations(cls: type[Plugin], base: type[Plugin]) -> None:
    if cls.__init__ is not base.__init__:
        raise InputError(f"{cls.__name__} cannot have __init__. Declare a parameter as `damping: float = 5`.")
    if name := min(cls.model_fields.keys() & base.__class_vars__, default=None):
        raise InputError(f"{cls.__name__}.{name} must have no annotation, which would make it a parameter.")
    for name in ("requires", "needs"):
        if isinstance(text := getattr(cls, name, ()), str):
            raise InputError(f"{cls.__name__}.{name} must be a tuple, such as ({text!r},)")
    declared = [("needs", need, Need) for need in getattr(cls, "needs", ())]
    declared += [("output", cls.output, Output)] if issubclass(cls, Algorithm) else []
    for name, value, choices in declared:
        if value not in get_args(choices):
            raise InputError(
                f"{cls.__name__}.{name} cannot be {value!r}. {suggest(value, get_args(choices))}"
            )


def _place(path: Path, error: BaseException) -> str:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
    return f"{path}:{frames[-1].lineno}" if frames else str(path)
