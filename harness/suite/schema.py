"""The keys of a suite file. What goes under `with:` is checked against each plugin's own parameters."""

from pathlib import Path
from typing import Annotated, Any, Self, TypeVar

from pydantic import BeforeValidator, Field, model_validator

from harness.data.filters import Filters
from harness.data.parameters import Parameters, parameter
from harness.evaluation.settings import EarlyStopping, Range, Ranking, Tuning
from harness.suite.thresholds import Thresholds

MOST_TRIALS = 100_000

Item = TypeVar("Item")

#: A list, which may be typed without its brackets when it has one item.
Several = Annotated[list[Item], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]


class Section(Parameters):
    @model_validator(mode="before")
    @classmethod
    def _tidy(cls, given: Any) -> Any:
        if isinstance(given, str) and issubclass(cls, Entry):
            return {"use": given}
        if isinstance(given, dict):
            # A key with nothing after it, as when all its lines are commented out, keeps its default.
            known = {field.alias for field in cls.model_fields.values()}
            return {key: value for key, value in given.items() if value is not None or key not in known}
        return given


class Entry(Section):
    use: str = parameter(..., "The name under which the plugin is registered.")
    name: str | None = parameter(None, "Its label in the results.", min_length=1, max_length=200)
    parameters: dict[str, Any] = Field(default={}, alias="with", description="The plugin's parameters.")


class OnlyDatasets(Section):
    datasets: Several[str] | None = parameter(None, "Labels of data sets.", min_length=1)


class Only(OnlyDatasets):
    splits: Several[str] | None = parameter(None, "Labels of splits.", min_length=1)
    metrics: Several[str] | None = parameter(None, "Labels of metrics. The rest stay blank.", min_length=1)


class DatasetEntry(Entry):
    filters: Filters = Filters()


class SplitEntry(Entry):
    only: OnlyDatasets = parameter(OnlyDatasets(), "Where to use it. By default, on every data set.")


class AlgorithmEntry(Entry):
    only: Only = parameter(Only(), "Where to run it. By default, on every data set and split.")
    tune: dict[str, Annotated[list[Any], Field(min_length=1)] | Range] = parameter(
        {}, "Parameters to choose inside each training fold."
    )
    tuning: Tuning = parameter(Tuning(), "How `tune` judges its candidates.")
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = parameter(
        {}, "Parameters of which each value gets a row of its own."
    )
    repeats: int | None = parameter(None, "In place of the suite's, as for a slow peer.", ge=1, le=1000)
    early_stopping: Annotated[
        EarlyStopping | None,
        BeforeValidator(
            lambda given: ({} if given else None) if isinstance(given, bool) else given,
            json_schema_input_type=EarlyStopping | bool,
        ),
    ] = parameter(None, "Refit up to the epoch that does best on validation rows. `true` takes the defaults.")

    @model_validator(mode="after")
    def _tuning_has_work(self) -> Self:
        if not self.tune and self.tuning != Tuning():
            raise ValueError("`tuning:` does nothing without `tune:`, which lists the values to try")
        return self


class Limits(Section):
    seconds: float | None = parameter(None, "The longest that one trial may take, tuning included.", gt=0)
    memory_mb: float | None = parameter(None, "The most memory that one trial may take.", gt=0)


class SuiteFile(Section):
    name: str | None = parameter(None, "The report's title. By default, the file's name.", max_length=200)
    seed: int = parameter(0, "Fixes generated data, splits and training.", ge=0, lt=2**63)
    plugins: Several[Path] = parameter([], "Python files with more plugins. They are run.")
    datasets: Several[DatasetEntry] = parameter(..., "The data sets.", min_length=1)
    splits: Several[SplitEntry] = parameter([SplitEntry(use="kfold")], "The splits.", min_length=1)
    algorithms: Several[AlgorithmEntry] = parameter(..., "The algorithms.", min_length=1)
    metrics: Several[Entry] = parameter(
        [], "The first ranks the leaderboard. By default, what suits the data."
    )
    reporters: Several[Entry] | None = parameter(None, "By default, every reporter that is installed.")
    ranking: Ranking = Ranking()
    curves: bool = parameter(True, "Score epochs for the learning curves, off the fit clock.")
    repeats: int = parameter(1, "How often to run each trial, for more samples of its time.", ge=1, le=1000)
    threads: int | None = parameter(None, "Threads per trial. By default, all cores.", ge=1, le=1024)
    limits: Limits = Limits()
    thresholds: Thresholds = Thresholds()
