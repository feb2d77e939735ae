"""Options that several commands take."""

from pathlib import Path
from typing import Annotated, Any

import typer

from harness.errors import InputError

Threads = Annotated[
    int | None, typer.Option(min=1, max=1024, help="Threads to train on.", show_default="all cores")
]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--plugin", exists=True, dir_okay=False, resolve_path=True, help="Also load this plugin file."
    ),
]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="NAME=VALUE", help="A parameter, such as factors=50.")
]


def parameters_from(settings: list[str] | None) -> dict[str, Any]:
    """Each value is read as it would be in a suite."""
    from harness.suite.document import Document

    parameters = {}
    for setting in settings or []:
        name, equals, value = setting.partition("=")
        if not equals:
            raise InputError(f"--set {setting}: give NAME=VALUE, such as factors=50.")
        parameters[name.strip()] = Document.parse(value.encode(), Path(f"--set {name}")).value
    return parameters
