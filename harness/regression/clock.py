"""A clock that stops while other programs keep this one off its cores.

CPU time would miss code that sleeps, waits for a lock or stops using its threads. Wall time charges a trial
for every other program on the machine. Linux counts how long each thread was ready to run but had no core,
and wall time less that wait has neither fault. Elsewhere this is plain wall time.
"""

import time

from harness.evaluation.training import Clock
from harness.execution.serve import serve
from harness.execution.system import thread_waits

_NANOSECOND = 1e-9
_INTERRUPTION = 50e-6
_ATTEMPTS = 3


def undisturbed(wall: float, running: float, waiting: float) -> float:
    """The wall time with cores to spare, from the threads' total time on a core and in line for one."""
    # Threads that wait side by side hold the program up only once.
    side_by_side = max(1.0, (running + waiting) / wall) if wall else 1.0
    return wall - waiting / side_by_side


class QuietClock:
    """Called like `time.perf_counter`. The time that it takes to read is left out too."""

    def __init__(self) -> None:
        self._seconds = 0.0
        self._waits = thread_waits()
        self._wall, self._running = time.perf_counter(), time.process_time()

    def __call__(self) -> float:
        for _ in range(_ATTEMPTS):
            wall, running, own = time.perf_counter(), time.process_time(), time.thread_time()
            waits = thread_waits()
            # A wait in the middle of this reading might be in one figure and not in the other.
            if (time.perf_counter() - wall) - (time.thread_time() - own) < _INTERRUPTION:
                break
        waiting = sum(max(0, wait - self._waits.get(thread, 0)) for thread, wait in waits.items())
        self._seconds += undisturbed(wall - self._wall, running - self._running, waiting * _NANOSECOND)
        self._waits, self._running, self._wall = waits, time.process_time(), time.perf_counter()
        return self._seconds


if __name__ == "__main__":
    Clock.now = QuietClock()
    serve()
