"""A suite with its names looked up and its parameters checked."""

from dataclasses import dataclass, field
from typing import Any, Generic

from harness.data.filters import Filters
from harness.data.loaded import Data
from harness.evaluation.settings import Procedure
from harness.plugin.algorithm import Algorithm
from harness.plugin.dataset import Dataset, Split
from harness.plugin.metric import Metric
from harness.plugin.registry import P, Registered, Registry
from harness.plugin.reporter import Reporter
from harness.suite.schema import Only, OnlyDatasets, SuiteFile


@dataclass(frozen=True)
class Chosen(Generic[P]):
    label: str
    registered: Registered[P]
    plugin: P
    #: Its file and line, for messages.
    location: str

    def entry(self) -> dict[str, Any]:
        """As a suite would say it, with every default filled in."""
        return {"use": self.registered.name, "name": self.label, "with": self.plugin.model_dump(mode="json")}


@dataclass(frozen=True)
class ChosenDataset(Chosen[Dataset]):
    filters: Filters
    #: Set where the data has been read already, or never was a file.
    loaded: Data | None = None

    def entry(self) -> dict[str, Any]:
        return super().entry() | {"filters": self.filters.model_dump(mode="json")}


@dataclass(frozen=True)
class ChosenSplit(Chosen[Split]):
    only: OnlyDatasets

    def runs_on(self, dataset: str) -> bool:
        return dataset in (self.only.datasets or [dataset])

    def entry(self) -> dict[str, Any]:
        return super().entry() | {"only": self.only.model_dump(exclude_none=True)}


@dataclass(frozen=True)
class ChosenAlgorithm(Chosen[Algorithm]):
    only: Only
    procedure: Procedure
    repeats: int
    swept: dict[str, Any] = field(default_factory=dict)
    swept_from: str | None = None

    def runs_on(self, dataset: str, split: str) -> bool:
        return dataset in (self.only.datasets or [dataset]) and split in (self.only.splits or [split])

    def measured_by(self, metrics: list[Chosen[Metric]]) -> list[Chosen[Metric]]:
        judges = (self.procedure.tuning, self.procedure.early_stopping)
        wanted = [*(self.only.metrics or []), *(judge.metric for judge in judges if judge)]
        return [metric for metric in metrics if not self.only.metrics or metric.label in wanted]

    def entry(self) -> dict[str, Any]:
        entry: dict[str, Any] = super().entry() | {"only": self.only.model_dump(exclude_none=True)}
        entry["repeats"] = self.repeats
        entry["with"] = {key: value for key, value in entry["with"].items() if key not in self.procedure.tune}
        return entry | self.procedure.model_dump(mode="json", include={"tune", "tuning", "early_stopping"})


@dataclass(frozen=True)
class Suite:
    name: str
    #: The file as written. Its plain settings, such as `seed` and `limits`, are read from here.
    settings: SuiteFile
    registry: Registry
    datasets: list[ChosenDataset]
    splits: list[ChosenSplit]
    algorithms: list[ChosenAlgorithm]
    metrics: list[Chosen[Metric]]
    reporters: list[Chosen[Reporter]]

    @property
    def chosen(self) -> list[Chosen[Any]]:
        return [*self.datasets, *self.splits, *self.algorithms, *self.metrics, *self.reporters]

    def as_dict(self) -> dict[str, Any]:
        """A suite file that says everything, and runs as this one does."""
        kinds = ("datasets", "splits", "algorithms", "metrics", "reporters")
        entries = {kind: [chosen.entry() for chosen in getattr(self, kind)] for kind in kinds}
        return self.settings.model_dump(mode="json", exclude=set(kinds)) | {"name": self.name} | entries
