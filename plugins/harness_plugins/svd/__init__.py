"""The baseline, Funk SVD and biased SVD."""

import harness
from harness_plugins.svd.baseline import Baseline
from harness_plugins.svd.sgd import BiasedSVD, FunkSVD


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"baseline": Baseline, "funk_svd": FunkSVD, "biased_svd": BiasedSVD}
