"""How often do `harness gate` and pytest-benchmark cry wolf, and how often do they miss a real fault?

    python benchmarks/noise/experiment.py [--unchanged 50] [--planted 20]

Both judge a scratch repository that holds this folder, while a load on each core switches on and off.
"""

import argparse
import json
import multiprocessing
import random
import re
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import yaml

import harness
from harness.execution.system import this_machine, usable_cores

HERE = Path(__file__).resolve().parent
NO_PLANTS = json.loads((HERE / "plants.json").read_text("utf-8"))
SLOWDOWN, RMSE_LOSS, MEMORY_GROWTH = 0.10, 0.002, 0.25
LABELS = {"slowdown": "10% slower", "rmse": "RMSE +0.002", "memory": "Memory +25%"}

#: For each fault, the line with which a tool names it.
GATE_NAMES = {
    "slowdown": r"^regressed: slowed .*(: |; )(time|fit) \+",
    "rmse": r"^regressed: blunted .*rmse \+",
    "memory": r"^regressed: bloated .*memory \+",
}
PYTEST_NAMES = {"slowdown": r"test_fit\[slowed\].* - Field 'mean' has failed"}


class Run(NamedTuple):
    planted: bool
    found: set[str]
    seconds: float


def compete(seed):
    """Takes a core, and its share of the caches and the memory bus, for half of the time."""
    rng, block = random.Random(seed), np.ones(2**23)
    while True:
        until = time.monotonic() + rng.uniform(0.1, 3)
        while time.monotonic() < until:
            block += 1
        time.sleep(rng.uniform(0.1, 3))


@contextmanager
def on_and_off_load():
    loads = [multiprocessing.Process(target=compete, args=(core,), daemon=True) for core in usable_cores()]
    for load in loads:
        load.start()
    try:
        yield
    finally:
        for load in loads:
            load.terminate()


def sized_plants():
    """Settings that give the faults their stated sizes, on the algorithms as they are today."""
    suite = yaml.safe_load((HERE / "suite.yaml").read_text("utf-8"))
    _, blunted, bloated = suite["algorithms"]
    offsets = [0.0, 0.03, 0.06]
    suite |= {
        "plugins": HERE / "subjects.py",
        "algorithms": [blunted | {"sweep": {"offset": offsets}}, bloated],
    }
    trials = (
        harness.run(suite | {"repeats": 5}, threads=1, fresh=True).to_frame().groupby("algorithm", sort=False)
    )
    rmse = trials["rmse"].first().to_numpy()[: len(offsets)]
    offset = np.roots(np.polyfit(offsets, rmse - rmse[0] - RMSE_LOSS, 2)).max()
    ballast = MEMORY_GROWTH * trials["peak_memory_mb"].median()["bloated"]
    return {"slowdown": SLOWDOWN, "offset": float(offset), "ballast_mb": float(ballast)}


def python(folder, *arguments):
    done = subprocess.run([sys.executable, "-m", *arguments], cwd=folder, capture_output=True, text=True)
    output = done.stdout + done.stderr
    if done.returncode and not re.search("^Failed: .*regressed|Performance has regressed", output, re.M):
        sys.exit(f"{' '.join(arguments)} broke:\n{output}")
    return done.returncode, output


def gate(folder, plants, budget):
    plant(folder, plants)
    return python(folder, "harness", "gate", "suite.yaml", "--base", "HEAD", "--budget", str(budget))


def pytest_benchmark(folder, plants):
    """Against the latest run of the unchanged code, as on a CI machine that has just measured the base."""
    if not (folder / ".benchmarks").exists():
        plant(folder, NO_PLANTS)
        python(folder, "pytest", "timings.py", "--benchmark-autosave")
    plant(folder, plants)
    options = ["--benchmark-compare", "--benchmark-compare-fail=mean:10%"]
    return python(folder, "pytest", "timings.py", *options, *["--benchmark-autosave"] * (plants == NO_PLANTS))


def plant(folder, plants):
    (folder / "plants.json").write_text(json.dumps(plants), "utf-8")


def scratch_repository(folder):
    shutil.copytree(HERE, folder)
    author = ["-c", "user.name=experiment", "-c", "user.email=experiment@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Base"]):
        subprocess.run(["git", *command], cwd=folder, check=True, capture_output=True)
    return folder


def judged(tool, names, folder, plants):
    started = time.monotonic()
    status, output = tool(folder, plants)
    found = {fault for fault, line in names.items() if re.search(line, output, re.M)}
    run = Run(plants != NO_PLANTS, found | ({"failed"} if status else set()), time.monotonic() - started)
    doubts = re.findall("^regressed: .*|.* inconclusive$", output, re.M)
    print("\n  ".join([f"{'gate' if names is GATE_NAMES else 'pytest'}: {run}", *doubts]), flush=True)
    return run


def side_by_side(schedule, budget):
    """The tools take turns, so that they meet the same load."""
    with tempfile.TemporaryDirectory() as temporary:
        ours, theirs = (scratch_repository(Path(temporary, name)) for name in ("gate", "pytest"))
        return [
            (
                judged(partial(gate, budget=budget), GATE_NAMES, ours, plants),
                judged(pytest_benchmark, PYTEST_NAMES, theirs, plants),
            )
            for plants in schedule
        ]


def column(runs, names):
    def count(finding, planted):
        among = [run for run in runs if run.planted == planted]
        return f"{sum(finding in run.found for run in among)} of {len(among)}"

    return {
        "Unchanged code fails": count("failed", planted=False),
        **{
            f"{label} is caught and named": count(fault, planted=True) if fault in names else "not measured"
            for fault, label in LABELS.items()
        },
        "Median seconds a run": f"{np.median([run.seconds for run in runs]):.0f}",
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--unchanged", type=int, default=50, help="runs of unchanged code")
    parser.add_argument("--planted", type=int, default=20, help="runs with all three faults")
    parser.add_argument("--budget", type=float, default=90, help="the gate's --budget")
    parser.add_argument("--jobs", type=int, default=1, help="runs side by side, which add to the load")
    options = parser.parse_args()
    plants = sized_plants()
    schedule = [NO_PLANTS] * options.unchanged + [plants] * options.planted
    random.Random(0).shuffle(schedule)
    shares = [schedule[job :: options.jobs] for job in range(options.jobs)]
    with on_and_off_load(), ThreadPoolExecutor(options.jobs) as threads:
        pairs = chain.from_iterable(threads.map(partial(side_by_side, budget=options.budget), shares))
        ours, theirs = map(column, zip(*pairs, strict=True), (GATE_NAMES, PYTEST_NAMES))
    print(f"\n{this_machine().cpu}, {this_machine().cores} cores; {plants}\n")
    print("| | `harness gate` | `--benchmark-compare-fail=mean:10%` |\n|:--|--:|--:|")
    for row in ours:
        print(f"| {row} | {ours[row]} | {theirs[row]} |")


if __name__ == "__main__":
    main()
