"""A suite's `thresholds:`, the smallest changes that `harness compare` and `harness gate` act on."""

import re
from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator

from harness.data.parameters import Parameters, parameter

_PERCENTAGE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*%\s*")
_AMOUNT = re.compile(r"\s*(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,2})?\s*")

# A metric with no threshold of its own may move by the smaller of these: an amount, and a share of its value.
_METRIC_AMOUNT = 0.001
_METRIC_SHARE = 0.005


def _share(value: Any) -> float:
    if percentage := _PERCENTAGE.fullmatch(str(value)):
        return float(percentage[1]) / 100
    if _AMOUNT.fullmatch(str(value)) and float(value) < 1:
        return float(value)
    raise ValueError(f"give a percentage such as 10%, or a share below 1 such as 0.1, not {value!r}")


def _percentage(value: Any) -> str:
    return f"{100 * _share(value):.6f}".rstrip("0").rstrip(".") + "%"


def _margin(value: Any) -> float | str:
    if _PERCENTAGE.fullmatch(str(value)):
        return _percentage(value)
    if _AMOUNT.fullmatch(str(value)):
        return float(value)
    raise ValueError(f"give an amount such as 0.001, or a percentage such as 0.5%, not {value!r}")


Percentage = Annotated[str, BeforeValidator(_percentage)]
Margin = Annotated[float | str, PlainValidator(_margin, json_schema_input_type=float | str)]


class CaseThresholds(Parameters):
    """Overrides for the cases that have all the labels given here. Later entries win."""

    algorithm: str | None = None
    dataset: str | None = None
    split: str | None = None
    time: Percentage | None = None
    memory: Percentage | None = None
    metrics: dict[str, Margin] = Field({})


class Thresholds(Parameters):
    time: Percentage = parameter("5%", "How much slower a case may get.")
    threaded_time: Percentage = parameter("20%", "The same for the gate's noisier samples on all threads.")
    memory: Percentage = parameter("10%", "How much more memory a case may take.")
    metrics: dict[str, Margin] = parameter({}, "How much worse each metric may get: 0.001, or 0.5%.")
    least_seconds: float = parameter(0.0005, "A trial's time never changes by less than this.", ge=0)
    least_mb: float = parameter(1.0, "A trial's memory never changes by less than this.", ge=0)
    cases: list[CaseThresholds] = parameter([], "Overrides for some algorithms, data sets or splits.")

    def labels(self) -> Iterator[tuple[tuple[str | int, ...], str, str]]:
        """Each label that the suite must have: its place here, the suite's key for its kind, and itself."""
        for metric in self.metrics:
            yield ("metrics", metric), "metrics", metric
        for number, case in enumerate(self.cases):
            for kind in ("algorithm", "dataset", "split"):
                if (label := getattr(case, kind)) is not None:
                    yield ("cases", number, kind), f"{kind}s", label
            for metric in case.metrics:
                yield ("cases", number, "metrics", metric), "metrics", metric

    def for_case(self, algorithm: str, dataset: str, split: str) -> "Thresholds":
        """With the overrides for one case applied."""
        time, memory, metrics = self.time, self.memory, self.metrics
        for case in self.cases:
            wanted = ((case.algorithm, algorithm), (case.dataset, dataset), (case.split, split))
            if all(label in (None, actual) for label, actual in wanted):
                time, memory, metrics = case.time or time, case.memory or memory, metrics | case.metrics
        return self.model_copy(update={"time": time, "memory": memory, "metrics": metrics, "cases": []})

    @property
    def time_share(self) -> float:
        return _share(self.time)

    @property
    def threaded_time_share(self) -> float:
        return _share(self.threaded_time)

    @property
    def memory_share(self) -> float:
        return _share(self.memory)

    def metric_margin(self, metric: str, base_value: float) -> float:
        """How far the metric may move from `base_value`, in its own units."""
        margin = self.metrics.get(metric)
        if margin is None:
            return min(_METRIC_AMOUNT, _METRIC_SHARE * abs(base_value))
        return _share(margin) * abs(base_value) if isinstance(margin, str) else margin
