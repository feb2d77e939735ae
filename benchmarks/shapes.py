"""Our kernels beside their fastest peers, on shapes of data and lengths of vector far from the usual.

Needs the extra `peers`, and MovieTweetings and Jester under $HARNESS_DATA. Prints a Markdown table of how
many times faster ours fits, with a dagger where it also scores worse. It takes about ten minutes for all
the rows:  python benchmarks/shapes.py THREADS [LABEL ...]
"""

import os
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import harness

FACTORS = [1, 10, 50, 300]
RMSE_SLACK, NDCG_SLACK = 0.01, 0.005
SGD = {"epochs": 20, "learning_rate": 0.005, "regularization": 0.02}
LITERAL = {"standardize": False}
IDS = {"features": ["user", "item"]}


class Match(NamedTuple):
    ours: str
    peer: str
    both: dict
    ours_only: dict = {}  # noqa: RUF012
    peer_only: dict = {}  # noqa: RUF012
    metric: str = "rmse"
    peer_repeats: int = 3
    #: Surprise's SVD++ takes time by the square of a user's ratings, and its kNN memory by that of the items.
    takes_skewed: bool = True
    swept: str = "factors"


MATCHES = {
    "biased_svd": Match("biased_svd", "cornac_mf", SGD, LITERAL | {"init_std": 0.01}),
    "svdpp": Match(
        "svdpp", "surprise_svdpp", SGD | {"epochs": 1, "init_std": 0.1}, LITERAL, {}, "rmse", 1, False
    ),
    "als": Match("als", "cmfrec_als", {"epochs": 10, "regularization": 0.1}),
    "ials": Match("ials", "implicit_als", {"epochs": 3, "regularization": 40}, metric="ndcg@10"),
    "knn": Match("knn", "surprise_knn", {"by": "item"}, {"damping": 0}, {}, "rmse", 1, False, "neighbours"),
    "fm": Match("fm", "modern_fm", SGD | IDS | {"epochs": 10, "init_std": 0.1}, LITERAL, peer_repeats=1),
    "bpr": Match(
        "fm",
        "implicit_bpr",
        {"epochs": 10, "learning_rate": 0.05, "regularization": 0.01},
        IDS | {"loss": "bpr"},
        metric="ndcg@10",
    ),
    # A sweep of ours draws whole vectors, and so gets much further.
    "bayesian_fm": Match(
        "bayesian_fm", "myfm", IDS, {"epochs": 5, "sessions": []}, {"epochs": 20}, peer_repeats=1
    ),
}


def skewed():
    """Ten of 20,000 users have two thirds of the ratings."""
    rng, rows = np.random.default_rng(0), 400_000
    users = np.where(rng.random(rows) < 0.75, rng.integers(0, 10, rows), rng.integers(10, 20_000, rows))
    items = rng.integers(0, 40_000, rows)
    p, q = rng.normal(0, 0.6, (2, 40_000))
    ratings = 3 + p[users] + q[items] + p[users] * q[items] + rng.normal(0, 0.7, rows)
    return pd.DataFrame({"user": users, "item": items, "rating": ratings.round().clip(1, 5)})


def cells(match, source, threads):
    sweep = {"sweep": {match.swept: FACTORS}}
    entries = [
        {"use": match.ours, "with": match.both | match.ours_only, "repeats": 3} | sweep,
        {"use": match.peer, "with": match.both | match.peer_only, "repeats": match.peer_repeats} | sweep,
    ]
    suite = {"algorithms": entries, "splits": "holdout", "metrics": match.metric, "curves": False}
    trials = harness.run(suite, source, threads=threads, fresh=True).to_frame()
    # kNN does much of its work when it predicts.
    trials["seconds"] = trials.fit_seconds + (trials.predict_seconds if match.ours == "knn" else 0)
    medians = trials.groupby("algorithm")[["seconds", match.metric]].median()
    for k in FACTORS:
        ours, peer = (medians.loc[f"{use} {match.swept}={k}"] for use in (match.ours, match.peer))
        gap = ours[match.metric] - peer[match.metric]
        worse = gap > RMSE_SLACK * peer.rmse if match.metric == "rmse" else gap < -NDCG_SLACK
        ratio = peer.seconds / ours.seconds
        yield f"{ratio:.{int(ratio < 10)}f}{'†' * bool(worse)}"


def main(threads, labels):
    data = Path(os.environ["HARNESS_DATA"])
    sets = {
        "sparse": data / "movietweetings/ratings.dat",
        "dense": data / "jester/jester5k.csv",
        "skewed": skewed(),
    }
    print("| Ours, and the peer | Data |", " | ".join(f"k = {k}" for k in FACTORS), "|")
    print("|---|---" + "|--:" * len(FACTORS) + "|")
    for label in labels:
        match = MATCHES[label]
        for name, source in sets.items():
            if name != "skewed" or match.takes_skewed:
                row = " | ".join(cells(match, source, threads))
                print(f"| `{label}`, `{match.peer}` | {name} | {row} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:] or MATCHES)
