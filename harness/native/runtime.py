"""The seed and the threads that a trial may use."""

import itertools
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from typing import TypeVar

import numpy as np

Result = TypeVar("Result")


@cache
def _helpers(count: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(count, thread_name_prefix="harness-kernel")


@dataclass(frozen=True)
class Runtime:
    """Threads pay off only for work that releases the GIL: a `nogil` kernel, or most of NumPy."""

    seed: int = 0
    threads: int = 1

    def rng(self, *stream: int) -> np.random.Generator:
        """A fresh generator, fixed by the seed. Different `stream` numbers are independent."""
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=stream))

    def together(self, work: Callable[[], object], at_most: int | None = None) -> None:
        """Calls `work` on up to `threads` threads at once. Each call must go on until nothing is left."""
        count = min(self.threads, self.threads if at_most is None else at_most)
        helpers = [_helpers(self.threads - 1).submit(work) for _ in range(count - 1)]
        try:
            work()
        finally:
            # A helper that has not started would find nothing left to do.
            failures = [helper.exception() for helper in helpers if not helper.cancel()]
        for failure in failures:
            if failure is not None:
                raise failure

    def map(self, work: Callable[[int], Result], count: int) -> list[Result]:
        """`[work(0), ..., work(count - 1)]`, shared among the threads."""
        results: dict[int, Result] = {}
        tickets = itertools.count()

        def drain() -> None:
            while (ticket := next(tickets)) < count:
                results[ticket] = work(ticket)

        self.together(drain, at_most=count)
        return [results[ticket] for ticket in range(count)]

    def map_slices(self, work: Callable[[slice], Result], length: int, size: int) -> list[Result]:
        """`work` on each run of `size` positions. The runs do not depend on the thread count."""
        return self.map(
            lambda run: work(slice(run * size, min((run + 1) * size, length))), -(-length // size)
        )
