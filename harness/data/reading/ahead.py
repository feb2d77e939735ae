"""A threaded `map` that reads only a little ahead, so that a file is never held whole."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from harness.native import Runtime

Result = TypeVar("Result")


def in_order(work: Callable[[Any], Result], inputs: Iterable[Any], runtime: Runtime) -> Iterator[Result]:
    """The results, and the first error, come in the order of the inputs.

    The calling thread is one of the runtime's. It takes on work whenever the next result is not ready.
    """
    if runtime.threads == 1:
        yield from map(work, inputs)
        return
    waiting: deque[tuple[Future[Result], Any]] = deque()

    def next_result() -> Result:
        for position in range(len(waiting)):
            if waiting[0][0].done():
                break
            future, each = waiting[position]
            if future.cancel():
                waiting[position] = (_done(work, each), None)
        return waiting.popleft()[0].result()

    with ThreadPoolExecutor(runtime.threads - 1, thread_name_prefix="harness-reader") as pool:
        for each in inputs:
            waiting.append((pool.submit(work, each), each))
            if len(waiting) > 2 * runtime.threads + 2:
                yield next_result()
        while waiting:
            yield next_result()


def _done(work: Callable[[Any], Result], each: Any) -> Future[Result]:
    future: Future[Result] = Future()
    try:
        future.set_result(work(each))
    except Exception as error:
        future.set_exception(error)
    return future
