"""The Bayesian factorization machine."""

import harness
from harness_plugins.bayesian_fm.algorithm import BayesianFM


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"bayesian_fm": BayesianFM}
