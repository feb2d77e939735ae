"""`harness list` and `harness schema`: what is registered, for people and for editors."""

import inspect
import json
from itertools import groupby
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli.options import PluginFiles
from harness.errors import InputError, suggest

if TYPE_CHECKING:
    from rich.console import Console

    from harness.plugin.registry import Registered, Registry


def list_plugins(
    name: Annotated[str | None, typer.Argument(help="A plugin, or a kind such as algorithms.")] = None,
    plugins: PluginFiles = None,
) -> None:
    """List the plugins and bundled suites, or show one plugin's parameters."""
    from rich.console import Console

    from harness.plugin.registry import KINDS, Registry
    from harness.suite.bundled import bundled_suites

    registry = Registry(plugins or ())
    console = Console(markup=False, highlight=False, emoji=False)
    everything = [each for base in KINDS.values() for each in registry.all(base)]
    if name is None or name in KINDS:
        for kind in [name] if name else KINDS:
            _print_kind(kind, registry, console)
        if name is None:
            console.print("suites", style="bold")
            console.print(f"  {', '.join(bundled_suites())}\n\nFor a plugin's parameters: harness list NAME")
    elif matches := [each for each in everything if each.name == name.partition("@")[0]]:
        for match in matches:
            _print_plugin(match, console)
    else:
        unknown = (
            f"nothing is called '{name}'. {suggest(name, [*KINDS, *(each.name for each in everything)])}"
        )
        raise InputError("\n".join([unknown, *registry.problems]))
    for problem in registry.problems + registry.conflicts():
        typer.echo(problem, err=True)


def schema(plugins: PluginFiles = None) -> None:
    """Print a JSON Schema for suites, which gives editors completion."""
    from harness.plugin.registry import Registry
    from harness.suite.json_schema import suite_schema

    typer.echo(json.dumps(suite_schema(Registry(plugins or ())), indent=1))


def _description(registered: "Registered[Any]") -> str:
    return inspect.cleandoc(registered.cls.__doc__ or "")


def _summary(registered: "Registered[Any]") -> str:
    """The first line. A model's is its equation, which several share, so the sentence after it comes too."""
    first, _, rest = _description(registered).partition("\n\n")
    sentence = " ".join(rest.split()).partition(". ")[0].rstrip(".")
    return first.partition("\n")[0] + (
        f"\n{sentence}." if "=" in first and sentence and "=" not in sentence else ""
    )


def _print_kind(kind: str, registry: "Registry", console: "Console") -> None:
    from rich.table import Column, Table

    from harness.plugin.registry import KINDS

    plugins = sorted(registry.all(KINDS[kind]), key=lambda each: str(each.origin))
    for origin, group in groupby(plugins, key=lambda each: each.origin):
        console.print(f"{kind} from {origin}", style="bold")
        table = Table(
            Column(style="cyan", no_wrap=True), "", box=None, show_header=False, padding=(0, 0, 0, 2)
        )
        for each in group:
            absent = " (not installed)" if each.missing_requirement() else ""
            table.add_row(each.name, _summary(each) + absent)
        console.print(table)
        console.print()


def _print_plugin(registered: "Registered[Any]", console: "Console") -> None:
    from pydantic_core import to_jsonable_python
    from rich.table import Column, Table

    cls = registered.cls
    console.print(f"{registered.name}, from {registered.origin}", style="bold")
    console.print(f"\n{_description(registered)}\n")
    if hasattr(cls, "needs"):
        console.print(f"Needs from the data: {', '.join(cls.needs) or 'nothing special'}")
    if hasattr(cls, "output"):
        console.print(
            f"Predicts: a {cls.output}\nA seed fixes its result: {'yes' if cls.reproducible else 'no'}"
        )
    if missing := registered.missing_requirement():
        console.print(missing)
    table = Table(
        Column("parameter", style="cyan", no_wrap=True), "default", "meaning", box=None, pad_edge=False
    )
    for key, field in cls.model_fields.items():
        default = "required"
        if not field.is_required():
            value = to_jsonable_python(field.get_default(call_default_factory=True))
            default = value if isinstance(value, str) else json.dumps(value)
        table.add_row(field.alias or key, default, field.description or "")
    if table.row_count:
        console.print()
        console.print(table)
