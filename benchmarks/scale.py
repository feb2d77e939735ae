"""Runs suites/netflix_full.yaml at several sizes, and prints a Markdown table of its time and memory.

python benchmarks/scale.py 1000000 10000000 100000000
"""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import pandas as pd
import psutil

SUITE = (Path(__file__).parents[1] / "suites/netflix_full.yaml").read_text("utf-8")


def resident(process):
    """Of the whole run. Pages that its processes share are counted once for each."""
    with suppress(psutil.Error):
        return sum(each.memory_info().rss for each in (process, *process.children(recursive=True)))
    return 0


def measure(ratings, folder):
    (folder / "suite.yaml").write_text(SUITE.replace("ratings: 100000000", f"ratings: {ratings}"), "utf-8")
    started, peak = time.perf_counter(), 0
    command = [sys.executable, "-m", "harness", "run", folder / "suite.yaml", "--fresh", "--out", folder]
    with psutil.Popen(command, stdout=sys.stderr) as run:
        while run.poll() is None:
            peak = max(peak, resident(run))
            time.sleep(0.25)
    if run.returncode:
        raise subprocess.CalledProcessError(run.returncode, command)
    whole = f"{time.perf_counter() - started:.0f} s, {peak / 2**20:,.0f} MB"
    trials = pd.read_csv(folder / "results.csv", encoding="utf-8-sig").itertuples()
    cells = {f"`{t.algorithm}`": f"{t.fit_seconds:.3g} s, {t.peak_memory_mb:,.0f} MB" for t in trials}
    return cells | {"The whole run": whole}


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        columns = {int(size): measure(size, Path(scratch)) for size in sys.argv[1:]}
    print("| Ratings |", " | ".join(f"{size:,}" for size in columns), "|")
    print("|---" * (1 + len(columns)) + "|")
    for row, cells in pd.DataFrame(columns).iterrows():
        print(f"| {row} |", " | ".join(cells), "|")
