"""The hooks that a plugin may implement. Each returns classes by the names that suites use."""

from collections.abc import Mapping

import pluggy

from harness.plugin.algorithm import Algorithm
from harness.plugin.dataset import Dataset, Split
from harness.plugin.metric import Metric
from harness.plugin.reporter import Reporter

hookspec = pluggy.HookspecMarker("harness")
hookimpl = pluggy.HookimplMarker("harness")


@hookspec
def harness_algorithms() -> Mapping[str, type[Algorithm]]:
    """Algorithms, for a suite's `algorithms:` and for `harness.fit`."""
    raise NotImplementedError


@hookspec
def harness_datasets() -> Mapping[str, type[Dataset]]:
    """Data sets, for a suite's `datasets:`."""
    raise NotImplementedError


@hookspec
def harness_splits() -> Mapping[str, type[Split]]:
    """Splits, for a suite's `splits:`."""
    raise NotImplementedError


@hookspec
def harness_metrics() -> Mapping[str, type[Metric]]:
    """Metrics, for a suite's `metrics:`. `name@10` sets the parameter `k` to 10."""
    raise NotImplementedError


@hookspec
def harness_reporters() -> Mapping[str, type[Reporter]]:
    """Reporters, for a suite's `reporters:`. A suite that names none gets them all."""
    raise NotImplementedError
