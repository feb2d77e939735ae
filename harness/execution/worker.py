"""A reused process that runs trials one at a time, and is replaced when a plugin takes it down."""

import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

from harness.execution import system
from harness.execution.launch import PROGRAM, launch
from harness.execution.task import Task
from harness.execution.trial import MEGABYTE, Started
from harness.execution.workspace import Workspace
from harness.results.records import Status, Trial

_POLL_SECONDS = 0.05


class Worker:
    #: The module that the process runs.
    program = PROGRAM

    def __init__(self, workspace: Workspace, threads: int, cores: Sequence[int] | None = None) -> None:
        self._workspace = workspace
        self._threads = threads
        self._cores = cores
        self._closed = False
        self._lock = threading.Lock()
        self._start()

    def run(self, task: Task, on_epoch: Callable[[int], None] = lambda epoch: None) -> Trial:
        """Always returns a trial. One that raised, crashed or passed a limit says so in its status."""
        with self._lock:
            if self._closed:
                return task.failed("interrupted", "the run was stopped")
            if self._process.poll() is not None:
                self._kill()
                self._start()
        assert self._process.stdin is not None
        with suppress(OSError, ValueError):  # A dead process shows below, as the end of its messages.
            self._process.stdin.write(pickle.dumps((task, self._workspace)))
            self._process.stdin.flush()
        watch = _Watch(task, self._process)
        while True:
            try:
                message = self._messages.get(timeout=_POLL_SECONDS)
            except Empty:
                # A process that the plugin forked may hold the pipe open after the worker has died.
                message = None if self._process.poll() is None else EOFError()
            match message:
                case Trial():
                    return watch.finished(message)
                case Started():
                    watch.start(message)
                case int():
                    on_epoch(message)
                case EOFError():
                    with suppress(subprocess.TimeoutExpired):
                        self._process.wait(timeout=1)
                    ending = system.ending_of(self._kill())
                    if self._closed:
                        return watch.failed("interrupted", "the run was stopped")
                    return watch.failed("crashed", f"the worker process {ending}")
            if (failure := watch.past_limit()) is not None:
                self._kill()
                return failure

    def close(self) -> None:
        """Ends the process at once. Another thread's `run` then returns an interrupted trial."""
        with self._lock:
            self._closed = True
            self._kill()

    def _start(self) -> None:
        self._process = launch(self.program, self._threads)
        self._killed = False
        if self._cores:
            system.pin_to(self._process.pid, self._cores)
        self._messages: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=_relay, args=(self._process.stdout, self._messages), daemon=True).start()
        self._echo = threading.Thread(target=_echo, args=(self._process.stderr,), daemon=True)
        self._echo.start()

    def _kill(self) -> int:
        if not self._killed:
            self._killed = True
            system.kill_family(self._process.pid)
            self._echo.join(timeout=1)
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.close()
        return self._process.wait()


def _relay(answers: IO[bytes], messages: SimpleQueue[Any]) -> None:
    with answers, suppress(Exception):
        while True:
            messages.put(pickle.load(answers))
    messages.put(EOFError())


def _echo(printed: IO[bytes]) -> None:
    """Through `sys.stderr`, which a progress bar or a notebook may have replaced."""
    with printed:
        for line in printed:
            # The worker must not be held up when nobody reads any more.
            with suppress(OSError, ValueError):
                print(line.decode(errors="replace"), end="", file=sys.stderr, flush=True)


class _Watch:
    """Holds one trial to its limits, from outside its process."""

    def __init__(self, task: Task, process: "subprocess.Popen[bytes]") -> None:
        self._task = task
        self._pid = process.pid
        self._started: Started | None = None
        self._since = self._sampled = time.monotonic()
        self._peak_mb = 0.0

    def start(self, started: Started) -> None:
        self._started, self._since = started, time.monotonic()

    def failed(self, status: Status, error: str) -> Trial:
        return self._task.failed(status, error, **(self._started.known if self._started else {}))

    def past_limit(self) -> Trial | None:
        now, seconds = time.monotonic(), self._task.limits.seconds
        if self._started is None or now - self._sampled < _POLL_SECONDS:
            return None
        self._sampled = now
        if seconds and now - self._since > seconds:
            return self.failed("timeout", f"it passed the time limit of {seconds:g} s")
        with suppress(psutil.Error):
            grown = psutil.Process(self._pid).memory_info().rss - self._started.resident_bytes
            self._peak_mb = max(self._peak_mb, grown / MEGABYTE)
        return self._past_memory(self._peak_mb)

    def finished(self, trial: Trial) -> Trial:
        if trial.status != "ok":
            return trial
        # The samples stand in where the system keeps no exact peak.
        peak = self._peak_mb if trial.peak_memory_mb is None else trial.peak_memory_mb
        return self._past_memory(peak) or trial.model_copy(update={"peak_memory_mb": peak})

    def _past_memory(self, peak_mb: float) -> Trial | None:
        limit = self._task.limits.memory_mb
        if limit and peak_mb > limit:
            return self.failed("out_of_memory", f"it passed the memory limit of {limit:g} MB")
        return None
