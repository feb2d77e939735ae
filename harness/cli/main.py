"""The `harness` program: its commands, and the errors that end it."""

import gc
import io
import signal
import sys
from collections.abc import Callable
from typing import Annotated

import typer

from harness.cli.cache import clear_cache
from harness.cli.fit import fit
from harness.cli.inspect import inspect
from harness.cli.listing import list_plugins, schema
from harness.cli.plugins import check, new_plugin
from harness.cli.recommend import recommend
from harness.cli.regression import compare, gate, history
from harness.cli.run import report, run
from harness.errors import InputError, ModelError

app = typer.Typer(
    name="harness",
    help="Compare matrix-factorization recommenders on accuracy, time and memory.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("recsys-harness", version("recsys-harness"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version and exit.")
    ] = False,
) -> None: ...


def _add(panel: str, **commands: Callable[..., None]) -> None:
    for name, command in commands.items():
        app.command(name.replace("_", "-"), rich_help_panel=panel)(command)


_add("Compare", run=run, report=report, inspect=inspect, clear_cache=clear_cache)
_add("Use a model", fit=fit, recommend=recommend)
_add("Plugins", list=list_plugins, new_plugin=new_plugin, check=check, schema=schema)
_add("Track regressions", compare=compare, gate=gate, history=history)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Ids and labels are printed as typed, in any locale.
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    # A job that is cancelled keeps its results and cleans up, as after Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # By default the collector would search all that is imported hundreds of times, and again at exit.
    gc.set_threshold(200_000)
    try:
        app(prog_name="harness")
    except InputError as error:
        _fail(str(error), 2)
    except ModelError as error:
        _fail(str(error), 1)
    except OSError as error:
        _fail(": ".join(str(part) for part in (error.filename, error.strerror or error) if part), 2)
    finally:
        gc.freeze()


def _fail(message: str, status: int) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(status)
