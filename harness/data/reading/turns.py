"""Threads that work on the pieces of a file side by side, and take turns at what must be done in order."""

import itertools
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from harness.native import Runtime

Result = TypeVar("Result")


def in_turns(
    tasks: Iterable[Callable[[], Result]], stages: Sequence[Callable[[Result], object]], runtime: Runtime
) -> None:
    """Gives the result of each task to each stage. Every stage gets the results in the order of the tasks.

    A thread takes a task through all stages before it draws another, so a file is never held whole.
    Of several errors, that of the earliest task is raised.
    """
    remaining, tickets = iter(tasks), itertools.count()
    drawing, progress = threading.Lock(), threading.Condition()
    turns = [0] * len(stages)
    errors: dict[int, BaseException] = {}

    def wait_for_turn(position: int, ticket: int) -> bool:
        with progress:
            progress.wait_for(lambda: turns[position] == ticket or min(errors, default=ticket) < ticket)
            return turns[position] == ticket

    def finish(result: Result, ticket: int) -> None:
        for position, stage in enumerate(stages):
            if not wait_for_turn(position, ticket):
                return
            stage(result)
            with progress:
                turns[position] += 1
                progress.notify_all()

    def drain() -> None:
        ticket = -1
        try:
            while not errors:
                with drawing:
                    ticket = next(tickets)
                    task = next(remaining, None)
                if task is None:
                    return
                finish(task(), ticket)
        except BaseException as error:
            with progress:
                # Ctrl-C comes before all else.
                errors[ticket if isinstance(error, Exception) else -1] = error
                progress.notify_all()

    runtime.together(drain)
    if errors:
        raise errors[min(errors)]


def results_of(tasks: Iterable[Callable[[], Result]], runtime: Runtime) -> list[Result]:
    results: list[Result] = []
    in_turns(tasks, [results.append], runtime)
    return results
