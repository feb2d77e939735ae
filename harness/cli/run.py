"""`harness run` and `harness report`."""

import shlex
import sys
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli.options import Threads
from harness.cli.read_options import checked, with_read_options
from harness.errors import InputError

if TYPE_CHECKING:
    from harness.execution.publish import Published
    from harness.results.records import Results
    from harness.suite.resolved import Suite

INTERRUPTED = 130


@with_read_options
def run(
    source: Annotated[
        Path,
        typer.Argument(metavar="SUITE|FILE", help="A suite, a bundled suite's name, or a file of ratings."),
    ],
    out: Annotated[Path | None, typer.Option(help="Where to write.", show_default="reports/NAME")] = None,
    threads: Threads = None,
    jobs: Annotated[int, typer.Option(min=1, help="Trials to run side by side, each on its own cores.")] = 1,
    scheduler: Annotated[str | None, typer.Option(metavar="URL", help="A Dask scheduler to run on.")] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Measure everything again, ignoring the cache.")
    ] = False,
    *,
    read_options: dict[str, Any],
) -> None:
    """Run a suite, or the default comparison on a file of ratings, and write its reports."""
    from harness.execution.launch import head_start

    with head_start(threads) if jobs == 1 and scheduler is None else nullcontext():
        _run(source, read_options, out, threads=threads, jobs=jobs, scheduler=scheduler, fresh=fresh)


def _run(source: Path, read_options: dict[str, Any], out: Path | None, **options: Any) -> None:
    from harness.cli.progress import watching
    from harness.execution.publish import check_writable, claim, default_folder, publish
    from harness.execution.run import Interrupted, run_suite

    suite, suite_text = suite_for(source, read_options)
    folder = out or default_folder(source)
    check_writable(folder, suite)
    command = shlex.join(["harness", *sys.argv[1:]])
    stopped = False
    try:
        with watching() as observer:
            for problem in suite.registry.problems:
                observer.note(problem)
            results = run_suite(suite, command=command, observer=observer, **options)
    except Interrupted as interrupted:
        results, stopped = interrupted.results, True
        if len(results.failures) == len(results.trials):
            raise typer.Exit(INTERRUPTED) from None
        typer.echo("Stopped. Writing a report of what finished; run again to do the rest.", err=True)
    published = publish(results, folder, suite.reporters, suite_text=suite_text)
    if out is None:
        claim(folder, source)
    _show(results, folder, published)
    raise typer.Exit(INTERRUPTED if stopped else int(bool(results.failures or published.failures)))


def suite_for(source: Path, read_options: dict[str, Any]) -> tuple["Suite", str | None]:
    """The suite at `source`, or the default comparison of the ratings there, with its text."""
    from harness.suite.bundled import names_a_suite
    from harness.suite.default import default_suite
    from harness.suite.load import load_suite

    if not names_a_suite(source):
        return default_suite(source, checked(read_options))
    if read_options:
        key = next(iter(read_options))
        raise InputError(
            f"--{key.replace('_', '-')} is for a file of ratings. In a suite, put `{key}` under `with:`."
        )
    return load_suite(source), None


def report(folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder that `run` wrote.")]) -> None:
    """Draw the reports again from saved results."""
    from harness.execution.publish import publish
    from harness.plugin.registry import Registry
    from harness.plugin.reporter import Reporter
    from harness.results.files import load_results
    from harness.suite.load import choose

    results = load_results(folder)
    folder = folder if folder.is_dir() else folder.parent
    # Only installed reporters: results may come from anyone, so the files that they name are never run.
    registry = Registry()
    reporters = [choose(registry, Reporter, each.name) for each in registry.all(Reporter)]
    published = publish(results, folder, reporters, save=False)
    _show(results, folder, published)
    raise typer.Exit(int(bool(published.failures)))


def _show(results: "Results", folder: Path, published: "Published") -> None:
    from rich.console import Console

    from harness.report.terminal import print_leaderboard

    print_leaderboard(results, Console())
    for line in published.notes + published.failures:
        typer.echo(line, err=True)
    names = dict.fromkeys("".join(name.partition("/")[:2]) for name in published.files)
    typer.echo(f"\nWrote to {folder}: {', '.join(names)}")
