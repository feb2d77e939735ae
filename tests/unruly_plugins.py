"""A suite's plugin file, with an algorithm that misbehaves on request."""

import ctypes
import os
import sys
import time
from pathlib import Path

import numpy as np

import harness


class Constant(harness.Model):
    def __init__(self, value):
        self.value = value

    def predict(self, queries):
        return np.full(len(queries), self.value)


class Unruly(harness.Algorithm):
    """Predicts the mean, after its mischief."""

    does: str = "nothing"
    amount: float = 0.0
    #: A file in which to note the process and its cores.
    diary: Path | None = None

    def epochs(self, train, runtime):
        first = self.diary is not None and not self.diary.exists()
        if self.diary:
            with self.diary.open("a") as file:
                print(os.getpid(), os.getppid(), os.environ["OPENBLAS_NUM_THREADS"], *cores(), file=file)
        match self.does:
            case "raise":
                raise KeyError("a plugin's own fault")
            case "exit":
                sys.exit(0)
            case "die":
                os._exit(0)
            case "segfault":
                ctypes.string_at(0)
            case "hang":
                ctypes.PyDLL(None).sleep(600)  # PyDLL keeps the GIL, as a stuck kernel might.
            case "hang once" if first:
                time.sleep(600)
            case "sleep":
                time.sleep(self.amount)
            case "allocate":
                np.ones(int(self.amount * 2**20), np.uint8)
            case "eat":
                hoard = []
                while len(hoard) < 100:
                    hoard.append(np.ones(20 * 2**20, np.uint8))
                    time.sleep(0.01)
            case "chatter":
                print("chatter", sys.stdin.read())
                os.write(1, b"more chatter\n")
        yield Constant(np.nan if self.does == "nan" else train.mean)


def cores():
    return sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else []


@harness.hookimpl
def harness_algorithms():
    return {"unruly": Unruly}
