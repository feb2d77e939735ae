"""Our kernels beside their fastest peers, on shapes of data and lengths of vector far from the usual.

Needs the extra `peers`, and MovieTweetings and Jester under $HARNESS_DATA. Prints a Markdown table of how
many times faster ours fits, at equal settings:  python benchmarks/shapes.py [THREADS]
"""

import os
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import harness

FACTORS = [1, 10, 50, 300]
SGD = {"epochs": 20, "learning_rate": 0.005, "regularization": 0.02}
ALS, IALS = {"epochs": 3, "regularization": 0.1}, {"epochs": 3, "regularization": 40}
PAIRS = [
    ("biased_svd", SGD | {"init_std": 0.01}, "cornac_mf", SGD),
    ("als", ALS, "cmfrec_als", ALS),
    ("ials", IALS, "implicit_als", IALS),
]


def skewed():
    """Ten of 20,000 users have two thirds of the ratings."""
    rng = np.random.default_rng(0)
    users = np.where(
        rng.random(400_000) < 0.75, rng.integers(0, 10, 400_000), rng.integers(10, 20_000, 400_000)
    )
    return pd.DataFrame(
        {"user": users, "item": rng.integers(0, 40_000, 400_000), "rating": rng.integers(1, 6, 400_000)}
    )


def main(threads):
    data = Path(os.environ["HARNESS_DATA"])
    sets = {
        "sparse": data / "movietweetings/ratings.dat",
        "dense": data / "jester/jester5k.csv",
        "skewed": skewed(),
    }
    algorithms = [
        {"use": use, "with": settings, "sweep": {"factors": FACTORS}}
        for pair in PAIRS
        for use, settings in (pair[:2], pair[2:])
    ]
    suite = {"algorithms": algorithms, "splits": "holdout", "metrics": "mae", "curves": False, "repeats": 3}
    print("| Data | Ours, and the peer |", " | ".join(f"k = {k}" for k in FACTORS), "|")
    print("|---" * (2 + len(FACTORS)) + "|")
    for name, source in sets.items():
        seconds = (
            harness.run(suite, source, threads=threads, fresh=True)
            .to_frame()
            .groupby("algorithm")
            .fit_seconds.median()
        )
        for ours, _, peer, _ in PAIRS:
            ratios = (seconds[f"{peer} factors={k}"] / seconds[f"{ours} factors={k}"] for k in FACTORS)
            print(
                f"| {name} | `{ours}`, `{peer}` |",
                " | ".join(f"{ratio:.1f}" for ratio in ratios),
                "|",
                flush=True,
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else None)
