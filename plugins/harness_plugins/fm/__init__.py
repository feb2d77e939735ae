"""The factorization machine: regression, classification and pairwise ranking, at any order."""

import harness
from harness_plugins.fm.algorithm import FactorizationMachine


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"fm": FactorizationMachine}
