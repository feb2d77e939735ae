"""Results built by hand, for tests of what is drawn from them."""

import zlib

import numpy as np

from harness.report.leaderboard import boards_of
from harness.results.records import (
    Candidate,
    CurvePoint,
    DatasetRecord,
    Machine,
    MetricRecord,
    Results,
    Segment,
    Tally,
    Trial,
    TuningRecord,
)

DESKTOP = Machine(host="desk", cpu="Fast CPU", cores=8, memory_gb=32, system="Linux x86_64", python="3.11.7")
LAPTOP = DESKTOP.model_copy(update={"host": "lap", "cpu": "Slow CPU", "cores": 2})

RMSE = MetricRecord(name="rmse", higher_is_better=False, power=0.5)
MAE = MetricRecord(name="mae", higher_is_better=False)
NDCG = MetricRecord(name="ndcg@10", higher_is_better=True)

USERS = 300


def dataset(name="films", synthetic=False, **fields):
    percentiles = np.linspace(0, 1, 101)
    profile = {
        "fingerprint": "0123456789abcdef" * 2,
        "feedback": "explicit",
        "ratings": 100_000,
        "users": 943,
        "items": 1682,
        "mean": 3.53,
        "min": 1,
        "max": 5,
        "first_time": "1997-09-20T03:05:10Z",
        "last_time": "1998-04-22T23:10:38Z",
        "value_counts": [(1, 6000), (2, 11_000), (3, 27_000), (4, 35_000), (5, 21_000)],
        "user_activity": (20 * 36**percentiles**1.6).astype(int).tolist(),
        "item_popularity": (580**percentiles).astype(int).tolist(),
    }
    return DatasetRecord(name=name, use="file", synthetic=synthetic, **profile | fields)


def trial(algorithm, error=0.9, fit=1.0, fold=0, ndcg=None, **fields):
    """Scored on simulated users with an RMSE near `error`, or with none. Nearly equal errors tie."""
    place = {"dataset": "films", "split": "kfold", "use": "model", "threads": 2}
    place |= {"train_rows": 80_000, "test_rows": 20_000, "cold_share": 0.002}
    if fields.get("status", "ok") != "ok":
        return Trial(algorithm=algorithm, fold=fold, error=fields.pop("cause", None), **place | fields)
    shared, own = np.random.default_rng(fold), np.random.default_rng([fold, zlib.crc32(algorithm.encode())])
    counts = shared.integers(5, 40, USERS)
    difficulty = shared.lognormal(0, 0.2, USERS)
    # Centred, so that the order of the algorithms is exactly that of their `error`.
    luck = own.normal(0, 0.05, USERS)
    luck -= np.average(luck, weights=counts)
    tallies = {}
    if error is not None:
        squares = error**2 * (difficulty + luck)
        tallies = {"rmse": Tally(squares * counts, counts), "mae": Tally(0.88 * squares * counts, counts)}
    if ndcg is not None:
        tallies["ndcg@10"] = Tally(ndcg * (difficulty + luck), np.ones(USERS, np.int32))
    metrics = {m.name: tallies[m.name].mean ** m.power for m in (RMSE, MAE, NDCG) if m.name in tallies}
    measured = {"metrics": metrics, "tallies": tallies, "fit_seconds": fit, "predict_seconds": 0.004}
    return Trial(algorithm=algorithm, fold=fold, **place | measured | {"peak_memory_mb": 120.0} | fields)


def folds(algorithm, error=0.9, fit=1.0, count=3, **fields):
    return [trial(algorithm, error, fit, fold, **fields) for fold in range(count)]


def results(*trials, metrics=(RMSE, MAE), datasets=None, **fields):
    run = {"name": "study", "started": "2026-03-01T09:30:00Z", "wall_seconds": 12.3, "machine": DESKTOP}
    run |= {"command": "harness run study.yaml", "suite": {"seed": 0}, "packages": {"numpy": "2.1.0"}}
    return Results(datasets=datasets or [dataset()], metrics=metrics, trials=trials, **run | fields)


def board_of(*trials, **fields):
    (board,) = boards_of(results(*trials, **fields))
    return board


def details(error, fit, epochs=20):
    """Learning curves and breakdowns that suit a trial of this error and fit time."""
    curve = [
        CurvePoint(
            epoch=epoch,
            seconds=fit * epoch / epochs,
            loss=0.6 * error**2 + 0.5 * 0.85**epoch,
            held_out=error + 0.12 * (0.75**epoch - 0.75**epochs),
        )
        for epoch in range(1, epochs + 1)
    ]
    groups = {
        "user activity": {"10–29": 1.12, "30–99": 1.05, "100–299": 1.0, "300–999": 0.96},
        "item popularity": {"0": 1.3, "1–2": 1.2, "3–9": 1.06, "10–29": 0.99, "1,000–2,999": 0.97},
        "cold or warm": {"warm": 0.999, "cold item": 1.3, "cold user and item": 1.4},
    }
    segments = [
        Segment(by=by, label=label, rows=5000, metrics={"rmse": error * factor, "mae": 0.8 * error * factor})
        for by, factors in groups.items()
        for label, factor in factors.items()
    ]
    return {"curve": curve, "curve_metric": "rmse", "epochs": epochs, "segments": segments}


def tuned(error, chosen=20):
    candidates = [
        Candidate(parameters={"factors": k}, score=error + 0.01 + 0.004 * np.log(k / chosen) ** 2)
        for k in (5, 10, 20, 50, 100)
    ]
    tuning = TuningRecord(metric="rmse", candidates=candidates, chosen={"factors": chosen})
    return {"tuning": tuning, "tune_seconds": 2.5, "parameters": {"factors": chosen, "epochs": 20}}


def full_study(n_algorithms=8, splits=("holdout", "kfold"), **fields):
    """A run with something for every part of the report."""
    rng = np.random.default_rng(n_algorithms)
    names = ["bayesian_fm", "timesvdpp", "svdpp", "biased_svd", "als", "fm", "funk_svd", "baseline"]
    trials = []
    for number in range(n_algorithms):
        label = names[number % 8] + (f"-variant-{number // 8}" if number >= 8 else "")
        error = 0.88 + 0.0004 * number + 0.03 * (number / n_algorithms) ** 4
        fit = float(3 * 0.01 ** (number / n_algorithms) * rng.lognormal(0, 0.5))
        extras = details(error, fit, epochs=int(rng.choice([10, 20, 30]))) | {"ndcg": rng.uniform(0.05, 0.1)}
        extras |= {"peak_memory_mb": rng.uniform(90, 400)} | (tuned(error) if number % 3 == 0 else {})
        for split in splits:
            trials += folds(label, error, fit, 5 if split == "kfold" else 1, split=split, **extras)
    return results(*trials, metrics=(RMSE, MAE, NDCG), **fields)


HOSTILE = [
    "<script>alert(1)</script>",
    "=1+1",
    "$x_1$",
    "../a",
    "a|b *c* _d_ `e` [f](g)",
    "[bold]100% & \\end{table}",
    "用户模型",
    "Ærø-модель",
    "\x1b[2Jwiped\nline",
    "a very long label that goes on " * 4 + "and ends",
]


def hostile_study():
    """Labels that mean something to HTML, a spreadsheet, TeX, Markdown, rich or a terminal."""
    place = {"dataset": "../<b>$data$", "split": "=</title>用户"}
    trials = [
        one
        for number, label in enumerate(HOSTILE)
        for error, fit in [(0.9 + number / 100, 1 / (1 + number))]
        for one in folds(label, error, fit, **place, **details(error, fit), **tuned(error))
    ]
    trials.append(trial("@fails", status="failed", cause="<img src=x> [/red]\n```\n</pre>", **place))
    return results(*trials, datasets=[dataset(place["dataset"], synthetic=True)], name="<i>study</i>")


def sweep_study():
    trials = [
        one
        for family, error in [("svd", 0.91), ("svdpp", 0.9)]
        for k in (10, 50, 200)
        for one in folds(
            f"{family} factors={k}", error + 0.1 / k, k / 50, swept={"factors": k}, swept_from=family
        )
    ]
    return results(*trials, datasets=[dataset(synthetic=True)])
