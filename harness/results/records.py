"""What results.json holds."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1

Status = Literal["ok", "failed", "crashed", "timeout", "out_of_memory", "interrupted"]

_LEADING_COLUMNS = (
    *("dataset", "split", "fold", "repeat", "algorithm", "parameters", "status", "cached", "threads"),
    *("train_rows", "test_rows", "cold_share"),
    *("tune_seconds", "prepare_seconds", "fit_seconds", "predict_seconds", "peak_memory_mb"),
)
#: Those of results.csv that every run has. The metrics come before the last.
TRIAL_COLUMNS = (*_LEADING_COLUMNS, "synthetic")


@dataclass(frozen=True, eq=False)
class Tally:
    """A mean kept as one sum and one count per user. Users are the independent units of every test."""

    sums: NDArray[np.floating[Any]]
    counts: NDArray[np.integer[Any]]

    @property
    def mean(self) -> float:
        return float(self.sums.sum(dtype=np.float64) / self.counts.sum())

    @property
    def saved_sums(self) -> NDArray[np.float32]:
        """Tests read these too, so that a run and its saved results give the same report."""
        return np.asarray(self.sums, np.float32)


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, arbitrary_types_allowed=True)


class Machine(Record):
    host: str
    cpu: str
    cores: int
    memory_gb: float
    system: str
    python: str

    @property
    def kind(self) -> tuple[str, int, str]:
        """Timings can be compared only between machines of one kind."""
        return self.cpu, self.cores, self.system


class DatasetRecord(Record):
    name: str
    use: str
    synthetic: bool
    fingerprint: str
    feedback: str
    ratings: int
    users: int
    items: int
    mean: float
    min: float
    max: float
    #: ISO 8601, UTC.
    first_time: str | None = None
    last_time: str | None = None
    duplicates: int = 0
    skipped: int = 0
    notes: list[str] = []
    #: Pairs of a rating (or the middle of a bin, if there are many) and its count.
    value_counts: list[tuple[float, int]] = []
    #: Ratings per user and per item at each percentile from 0 to 100.
    user_activity: list[int] = []
    item_popularity: list[int] = []


class MetricRecord(Record):
    name: str
    higher_is_better: bool
    #: The metric is the mean of its tally, raised to this power.
    power: float = 1.0


class CurvePoint(Record):
    epoch: int
    #: The fit clock at the end of this epoch.
    seconds: float
    loss: float | None = None
    #: The trial's `curve_metric` on the test rows. It is only ever drawn, and decides nothing.
    held_out: float | None = None


class Candidate(Record):
    parameters: dict[str, Any]
    #: On validation rows. None if the candidate failed.
    score: float | None


class TuningRecord(Record):
    metric: str
    candidates: list[Candidate]
    chosen: dict[str, Any]


class Segment(Record):
    """The error on one kind of test row."""

    by: Literal["user activity", "item popularity", "cold or warm"]
    label: str
    rows: int
    metrics: dict[str, float]


class Measurement(Record):
    """What fitting and scoring one algorithm on one fold found."""

    #: As fitted, so after tuning.
    parameters: dict[str, Any] = {}
    #: None where a metric does not apply.
    metrics: dict[str, float | None] = {}
    tune_seconds: float | None = None
    prepare_seconds: float | None = None
    fit_seconds: float | None = None
    predict_seconds: float | None = None
    #: The epochs behind the model that was scored.
    epochs: int | None = None
    curve_metric: str | None = None
    curve: list[CurvePoint] = []
    tuning: TuningRecord | None = None
    segments: list[Segment] = []
    #: By metric. They are saved beside results.json.
    tallies: dict[str, Tally] = Field(default={}, exclude=True, repr=False)


class Trial(Measurement):
    dataset: str
    split: str
    fold: int
    repeat: int = 0
    #: The label in the suite. `use` is the registered name.
    algorithm: str
    use: str
    #: The values that a `sweep:` gave this row, and the label of the entry that it came from.
    swept: dict[str, Any] = {}
    swept_from: str | None = None
    reproducible: bool = True
    status: Status = "ok"
    error: str | None = None
    cached: bool = False
    threads: int
    machine: Machine | None = None
    train_rows: int
    test_rows: int
    #: The share of test rows whose user or item has no training rows.
    cold_share: float
    peak_memory_mb: float | None = None


class Results(Record):
    format: Literal["recsys-harness results"] = "recsys-harness results"
    version: int = FORMAT_VERSION
    name: str
    #: ISO 8601, UTC.
    started: str
    wall_seconds: float
    #: The command that repeats the run.
    command: str
    #: With every default filled in.
    suite: dict[str, Any]
    jobs: int = 1
    machine: Machine
    packages: dict[str, str]
    git_commit: str | None = None
    git_dirty: bool = False
    datasets: list[DatasetRecord]
    metrics: list[MetricRecord]
    trials: list[Trial]

    @property
    def failures(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.status != "ok"]

    @property
    def columns(self) -> list[str]:
        return [*_LEADING_COLUMNS, *(metric.name for metric in self.metrics), "synthetic"]

    def rows(self) -> list[dict[str, Any]]:
        """One per trial, with the keys `columns`."""
        synthetic = {dataset.name for dataset in self.datasets if dataset.synthetic}
        return [
            {column: getattr(trial, column) for column in _LEADING_COLUMNS}
            | {metric.name: trial.metrics.get(metric.name) for metric in self.metrics}
            | {"synthetic": trial.dataset in synthetic}
            for trial in self.trials
        ]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.rows(), columns=self.columns)
