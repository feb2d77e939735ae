"""The checks that every algorithm must pass, for `harness check` and for pytest."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from harness.conformance.checks import CHECKS, Check, NotApplicable
from harness.plugin.algorithm import Algorithm

__all__ = ["parametrize_with_checks"]


def parametrize_with_checks(*algorithms: Algorithm) -> Any:
    """Gives a pytest test each `algorithm` and each `check`, to call as `check(algorithm)`."""
    import pytest

    def skipping(check: Check) -> Callable[[Algorithm], None]:
        @wraps(check.test)
        def run(algorithm: Algorithm) -> None:
            try:
                check(algorithm)
            except NotApplicable as reason:
                pytest.skip(str(reason))

        return run

    cases = [
        pytest.param(algorithm, skipping(check), id=f"{type(algorithm).__name__}-{check.test.__name__}")
        for algorithm in algorithms
        for check in CHECKS
    ]
    return pytest.mark.parametrize(("algorithm", "check"), cases)
