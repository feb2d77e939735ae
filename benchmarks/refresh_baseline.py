"""Rewrites baseline.json, the accuracy that CI expects of suites/regression.yaml.

Run it after a change that is meant to move a metric, and commit the result with that change.
"""

import sys
from pathlib import Path

import harness
from harness.results.records import Machine

HERE = Path(__file__).resolve().parent
# Only accuracy is kept, so that the file changes only when accuracy does and describes nobody's machine.
NO_MACHINE = Machine(host="", cpu="none", cores=0, memory_gb=0, system="none", python="")
RUN = {"started": "1970-01-01T00:00:00Z", "wall_seconds": 0, "machine": NO_MACHINE, "packages": {}}
TRIAL = {"dataset", "split", "fold", "algorithm", "use", "reproducible", "threads", "metrics"}
TRIAL |= {"train_rows", "test_rows", "cold_share"}
KEPT = {
    **dict.fromkeys(("format", "version", "name", "command", "metrics", *RUN), True),
    "suite": {"seed", "splits", "ranking"},
    "trials": {"__all__": TRIAL},
    "datasets": True,
}
PROFILES = {"datasets": {"__all__": {"value_counts", "user_activity", "item_popularity"}}}


def main():
    results = harness.run(HERE.parent / "suites" / "regression.yaml", threads=1, fresh=True)
    if results.failures:
        sys.exit("\n".join(f"{trial.algorithm}: {trial.error}" for trial in results.failures))
    baseline = results.model_copy(update=RUN | {"command": "python benchmarks/refresh_baseline.py"})
    text = baseline.model_dump_json(indent=1, include=KEPT, exclude=PROFILES)
    (HERE / "baseline.json").write_text(f"{text}\n", "utf-8")


if __name__ == "__main__":
    main()
