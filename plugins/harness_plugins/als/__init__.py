"""Alternating least squares, for ratings and for implicit feedback."""

import harness
from harness_plugins.als.explicit import ALS
from harness_plugins.als.implicit import ImplicitALS


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"als": ALS, "ials": ImplicitALS}
