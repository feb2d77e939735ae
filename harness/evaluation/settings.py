"""How an algorithm is tuned, stopped and scored. A suite sets these."""

from typing import Any, Self

from pydantic import model_validator

from harness.data.parameters import Parameters, parameter

MOST_CANDIDATES = 10_000


class Range(Parameters):
    """Values for Optuna to search. They are whole numbers if the parameter is."""

    low: float
    high: float
    log: bool = parameter(False, "Search on a logarithmic scale.")

    @model_validator(mode="after")
    def _holds_values(self) -> Self:
        if self.low >= self.high:
            raise ValueError("`low` must be below `high`")
        if self.log and self.low <= 0:
            raise ValueError("a logarithmic range must start above 0")
        return self


class Validation(Parameters):
    metric: str | None = parameter(None, "One of the suite's metrics. By default, the first that applies.")
    validation: float = parameter(0.1, "The share of the training rows held out to judge by.", gt=0, lt=1)


class Tuning(Validation):
    folds: int | None = parameter(None, "Cross-validate on this many folds, not one share.", ge=2, le=100)
    trials: int = parameter(20, "The budget when `tune` has a range.", ge=1, le=MOST_CANDIDATES)


class EarlyStopping(Validation):
    # SGD from small factors stalls for some epochs after it has fitted the biases, and then improves again.
    patience: int = parameter(10, "Stop after this many epochs without a better score.", ge=1)


class Ranking(Parameters):
    relevance: float | None = parameter(
        None, "The lowest rating that counts as relevant. By default, three quarters of the way up the scale."
    )
    exclude_seen: bool = parameter(True, "Leave each user's training items out of the ranking.")


class Procedure(Parameters):
    tune: dict[str, list[Any] | Range] = parameter({}, "Values to try, by the names that suites use.")
    tuning: Tuning = Tuning()
    early_stopping: EarlyStopping | None = None
    ranking: Ranking = Ranking()
    curves: bool = parameter(True, "Score each epoch's model for the learning curves, off the fit clock.")
    by_time: bool = parameter(False, "Validate on each user's latest training rows, to suit a split by time.")
