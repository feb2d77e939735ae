"""Starts worker processes. It imports little, so that a command can start one before its own imports."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from harness.execution.system import usable_cores

PROGRAM = "harness.execution.serve"

_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")


class _Order(NamedTuple):
    program: str
    environment: dict[str, str]


_started_early: list[tuple[_Order, "subprocess.Popen[bytes]"]] = []


def launch(program: str, threads: int) -> "subprocess.Popen[bytes]":
    """A plain subprocess: multiprocessing would run the user's script again, and cannot nest in Dask."""
    order = _order(program, threads)
    if _started_early and _started_early[-1][0] == order:
        return _started_early.pop()[1]
    _discard()
    return _start(order)


@contextmanager
def head_start(threads: int | None) -> Iterator[None]:
    """Starts the worker that a run will most likely ask for, to import while this process does."""
    order = _order(PROGRAM, threads or len(usable_cores()))
    _started_early.append((order, _start(order)))
    try:
        yield
    finally:
        _discard()


def _discard() -> None:
    while _started_early:
        with _started_early.pop()[1] as process:
            process.kill()


def _order(program: str, threads: int) -> _Order:
    # The parent's own path, so that both import the same code wherever they are started.
    settings = {"PYTHONPATH": os.pathsep.join(sys.path), "PYTHONIOENCODING": "utf-8"}
    return _Order(program, os.environ | settings | dict.fromkeys(_THREAD_VARIABLES, str(threads)))


def _start(order: _Order) -> "subprocess.Popen[bytes]":
    # Imports make no garbage worth the search. `serve` turns the collector on again.
    main = f"import gc, runpy; gc.disable(); runpy.run_module({order.program!r}, run_name='__main__')"
    return subprocess.Popen(
        [sys.executable, "-P", "-c", main],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=order.environment,
        process_group=0,  # Ctrl-C goes to the parent alone.
    )
