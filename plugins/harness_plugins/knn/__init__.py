"""Nearest neighbours around the baseline, by item or by user."""

import harness
from harness_plugins.knn.algorithm import KNN


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"knn": KNN}
