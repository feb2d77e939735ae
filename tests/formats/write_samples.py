"""Adds samples of the current formats, once for each new format version. Never rewrite a released one."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

import harness
from harness.api import model_file
from harness.results import files, records

HERE = Path(__file__).parent
MODELS = {
    "popular": {},
    "knn": {},
    "baseline": {},
    **{
        name: {"factors": 2, "epochs": 3} for name in ("funk_svd", "biased_svd", "svdpp", "als", "ials", "fm")
    },
    "timesvdpp": {"factors": 2, "epochs": 3, "item_bins": 2, "user_bins": 2, "day_factors": True},
    "bayesian_fm": {"factors": 2, "epochs": 4, "snapshots": 1},
}


def write_models(folder, ratings):
    answers = {}
    for name, parameters in MODELS.items():
        model = harness.fit(name, ratings, **parameters)
        model.save(folder / f"{name}.harness")
        pairs = {"users": ["0", "1", "nobody"], "items": ["0", "nothing", "2"]}
        top = model.recommend("1", 2, exclude_seen=False)["item"].tolist()
        answers[name] = {"pairs": pairs, "predictions": model.predict(**pairs).tolist(), "top": top}
    (folder / "answers.json").write_text(json.dumps(answers))


def write_results(folder):
    algorithms = ["baseline", {"use": "als", "with": {"epochs": 2}, "tune": {"factors": [1, 2]}}]
    datasets = [{"use": "netflix_like", "with": {"ratings": 500}}]
    results = harness.run({"datasets": datasets, "splits": ["holdout"], "algorithms": algorithms}, fresh=True)
    machine = results.machine.model_copy(update={"host": "sample"})
    trials = [trial.model_copy(update={"machine": machine}) for trial in results.trials]
    files.save_results(results.model_copy(update={"machine": machine, "trials": trials}), folder)


if __name__ == "__main__":
    rng = np.random.default_rng(0)
    users, items = np.nonzero(rng.random((6, 5)) < 0.7)
    columns = {
        "rating": rng.integers(1, 6, len(users)),
        "timestamp": rng.integers(10**9, 10**9 + 10**7, len(users)),
    }
    frame = pd.DataFrame(
        {"user": users, "item": items, **columns, "mood": rng.choice(["up", "down"], len(users))}
    )
    if not (folder := HERE / f"model-{model_file.FORMAT_VERSION}").exists():
        write_models(folder, harness.load(frame, context=["mood"]))
    if not (folder := HERE / f"results-{records.FORMAT_VERSION}").exists():
        write_results(folder)
