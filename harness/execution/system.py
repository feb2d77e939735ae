"""Every call that depends on the operating system."""

import ctypes
import math
import os
import platform
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import psutil

if TYPE_CHECKING:
    from harness.results.records import Machine

_PR_SET_PDEATHSIG = 1
_THREADS = "/proc/self/task"


def usable_cores() -> list[int]:
    """The cores that this process may run on, cut down to its container's quota."""
    cores = sorted(os.sched_getaffinity(0)) if sys.platform == "linux" else list(range(os.cpu_count() or 1))
    quota = cpu_quota(Path("/sys/fs/cgroup"), Path("/proc/self/cgroup"))
    return cores if quota is None else cores[: max(1, math.floor(quota))]


def cpu_quota(root: Path, membership: Path) -> float | None:
    """The tightest limit, in cores, of this process's control group and those above it (v1 or v2)."""
    quotas = []
    for line in _text(membership).splitlines():
        _, controllers, group = line.split(":", 2)
        if controllers and "cpu" not in controllers.split(","):
            continue
        inner = Path(group.lstrip("/"))
        for folder in (root / controllers / part for part in (inner, *inner.parents)):
            names = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            match " ".join(_text(folder / name) for name in names).split():
                case quota, period if quota.isdigit():
                    quotas.append(int(quota) / int(period))
    return min(quotas, default=None)


def _text(path: Path) -> str:
    try:
        return path.read_text("utf-8", "replace")
    except OSError:
        return ""


def _field(path: str, name: str) -> str | None:
    pairs = (line.partition(":") for line in _text(Path(path)).splitlines())
    return next((value.strip() for key, _, value in pairs if key.strip() == name), None)


def pin_to(pid: int, cores: Sequence[int]) -> None:
    """Keeps a process on these cores. macOS has no way to."""
    with suppress(AttributeError, psutil.Error):
        psutil.Process(pid).cpu_affinity(list(cores))


def die_with_parent() -> None:
    """On Linux, ends this process with its parent even while a plugin holds the GIL."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def kill_family(pid: int) -> None:
    """Ends a process that leads its own group, and all that it started, even if it has died already."""
    family = []
    with suppress(psutil.Error):
        family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    for process in family:
        with suppress(psutil.Error):
            process.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def release_freed_memory() -> None:
    """Hands back what earlier trials freed. The next would reuse it, and seem to need none."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def reset_peak_memory() -> bool:
    """Restarts the kernel's record of this process's peak. False where there is no such record."""
    try:
        Path("/proc/self/clear_refs").write_bytes(b"5")
    except OSError:
        return False
    return True


def peak_memory() -> int:
    """The most bytes resident since `reset_peak_memory`."""
    return int((_field("/proc/self/status", "VmHWM") or "0").split()[0]) * 1024


def thread_waits() -> dict[str, int]:
    """The nanoseconds that each thread has spent in line for a core. Only Linux counts them."""
    waits = {}
    with suppress(OSError):
        for thread in os.listdir(_THREADS):  # noqa: PTH208 (pathlib would double the cost of a reading)
            with suppress(OSError), open(f"{_THREADS}/{thread}/schedstat", "rb", 0) as file:  # noqa: PTH123
                waits[thread] = int(file.read(128).split()[1])
    return waits


def ending_of(returncode: int) -> str:
    """How a process ended, in words."""
    if returncode >= 0:
        return f"exited with status {returncode}"
    name = signal.Signals(-returncode).name if -returncode in set(signal.Signals) else f"signal {-returncode}"
    meaning = "as when the system runs out of memory" if name == "SIGKILL" else signal.strsignal(-returncode)
    return f"was ended by {name} ({meaning})"


@cache
def this_machine() -> "Machine":
    # Not at the top: a command starts its worker before it imports NumPy and pydantic.
    from harness.results.records import Machine

    cpu = _field("/proc/cpuinfo", "model name") or platform.processor() or platform.machine()
    # Cloud hosts give several generations one name.
    if family := _field("/proc/cpuinfo", "cpu family"):
        cpu += f" (family {family}, model {_field('/proc/cpuinfo', 'model')})"
    return Machine(
        host=platform.node(),
        cpu=cpu,
        cores=len(usable_cores()),
        memory_gb=round(psutil.virtual_memory().total / 2**30, 1),
        system=f"{platform.system()} {platform.machine()}",
        python=platform.python_version(),
    )
