"""The main program of a worker process: tasks come in on standard input, and answers go out."""

import gc
import os
import pickle
import sys
import threading
from queue import SimpleQueue
from typing import Any, BinaryIO

from harness.execution.system import die_with_parent
from harness.execution.trial import registry_with, run_trial


def serve() -> None:
    die_with_parent()
    # The pipes move to private descriptors, so that a plugin may print or read as it likes.
    requests, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def tell(message: object) -> None:
        answers.write(pickle.dumps(message))
        answers.flush()

    # Plugins are imported while the parent is still loading data. Frozen, they cost no collection any time.
    registry_with(())
    gc.freeze()
    gc.enable()
    tasks: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, tasks), daemon=True).start()
    while True:
        task, workspace = tasks.get()
        tell(run_trial(task, workspace, tell))


def _listen(requests: BinaryIO, tasks: SimpleQueue[Any]) -> None:
    try:
        while True:
            tasks.put(pickle.load(requests))
    except EOFError:
        os._exit(0)
    except BaseException as error:
        sys.excepthook(type(error), error, error.__traceback__)
        os._exit(1)


if __name__ == "__main__":
    serve()
