"""`harness new-plugin` and `harness check`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.options import PluginFiles, Settings, parameters_from


def new_plugin(
    name: Annotated[str, typer.Argument(help="The algorithm's name, and the folder's.")],
    cython: Annotated[bool, typer.Option("--cython", help="Train with a vectorised Cython kernel.")] = False,
) -> None:
    """Start a plugin package with a working algorithm, a test, a suite and a CI workflow."""
    from harness.scaffold.package import write_package

    write_package(name, Path.cwd(), cython)
    steps = f"pip install -e ./{name}", f"harness check {name}", f"harness run {name}/suite.yaml"
    typer.echo("\n  ".join([f"Wrote {name}/. Next:", *steps]))


def check(
    name: Annotated[str, typer.Argument(help="A registered algorithm.")],
    settings: Settings = None,
    plugins: PluginFiles = None,
) -> None:
    """Test an algorithm against the plugin contract."""
    import faulthandler
    import textwrap

    from harness.conformance.checks import CHECKS, Failed, NotApplicable
    from harness.plugin.algorithm import Algorithm
    from harness.plugin.registry import Registry
    from harness.suite.load import choose

    algorithm = choose(Registry(plugins or ()), Algorithm, name, parameters_from(settings)).plugin
    # If a kernel crashes the interpreter, its author at least sees where.
    faulthandler.enable()
    failures = 0
    for each in CHECKS:
        try:
            each(algorithm)
            verdict, colour, detail = "ok", "green", ""
        except NotApplicable as reason:
            verdict, colour, detail = "skipped", "yellow", f": {reason}"
        except Failed as failure:
            verdict, colour, detail = "FAILED", "red", "\n" + textwrap.indent(str(failure), " " * 11)
            failures += 1
        typer.echo(f"{typer.style(f'{verdict:<8}', fg=colour)} {each.name}{detail}")
    typer.echo(
        f"\n{name} fails {failures} of {len(CHECKS)} checks." if failures else f"\n{name} keeps the contract."
    )
    raise typer.Exit(int(bool(failures)))
