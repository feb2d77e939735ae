"""The search for parameters: every combination of listed values, or Optuna's choices within ranges."""

import importlib
import itertools
import math
from collections.abc import Callable, Iterable, Mapping
from statistics import fmean
from typing import Any, get_args

from pydantic import ValidationError

from harness.errors import InputError, ModelError, suggest
from harness.evaluation.settings import MOST_CANDIDATES, Range
from harness.evaluation.validation import Criterion, Validator
from harness.plugin.algorithm import Algorithm
from harness.results.records import Candidate, TuningRecord

#: By the names that suites use.
Space = Mapping[str, list[Any] | Range]
Values = dict[str, Any]


class Search:
    """Scores every candidate on the same validation folds."""

    def __init__(
        self, algorithm: Algorithm, criterion: Criterion, folds: Callable[[], Iterable[Validator]]
    ) -> None:
        self._algorithm, self._criterion, self._folds = algorithm, criterion, folds
        self._tried: list[Candidate] = []
        self._failures: list[str] = []

    def run(self, space: Space, trials: int, seed: int) -> tuple[Algorithm, TuningRecord]:
        """The best candidate; of equals, the first that was tried."""
        lists = [options for options in space.values() if not isinstance(options, Range)]
        if len(lists) == len(space):
            for combination in itertools.product(*lists):
                self._try(dict(zip(space, combination, strict=True)))
        else:
            self._ask_optuna(space, trials, seed)
        best = min(self._tried, key=self._cost)
        if best.score is None:
            raise ModelError(f"every candidate failed in tuning. {self._failures[0]}")
        record = TuningRecord(metric=self._criterion.name, candidates=self._tried, chosen=best.parameters)
        return _with_values(self._algorithm, best.parameters), record

    def _ask_optuna(self, space: Space, trials: int, seed: int) -> None:
        import optuna

        def suggested(trial: optuna.Trial, name: str, options: list[Any] | Range) -> Any:
            if not isinstance(options, Range):
                # By position, since Optuna takes only numbers and text as choices.
                return options[trial.suggest_categorical(name, range(len(options)))]
            if _is_whole(self._algorithm, name):
                return trial.suggest_int(name, int(options.low), int(options.high), log=options.log)
            return trial.suggest_float(name, options.low, options.high, log=options.log)

        optuna.logging.set_verbosity(optuna.logging.ERROR)
        # Optuna's own ten random trials would use up most of a small budget.
        sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=min(10, 2 + trials // 4))
        study = optuna.create_study(sampler=sampler)
        for _ in range(trials):
            trial = study.ask()
            candidate = self._try({name: suggested(trial, name, options) for name, options in space.items()})
            study.tell(trial, self._cost(candidate))

    def _cost(self, candidate: Candidate) -> float:
        return math.inf if candidate.score is None else self._criterion.cost(candidate.score)

    def _try(self, values: Values) -> Candidate:
        for candidate in self._tried:
            if candidate.parameters == values:
                return candidate
        score = None
        try:
            algorithm = _with_values(self._algorithm, values)
            score = fmean(fold.best(algorithm).score for fold in self._folds())
        except (ModelError, ValidationError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            self._failures.append(
                f"With {', '.join(f'{name}={value}' for name, value in values.items())}: {cause}"
            )
        self._tried.append(Candidate(parameters=values, score=score))
        return self._tried[-1]


def check_space(algorithm: Algorithm, space: Space) -> None:
    """Raises InputError if the space cannot be searched. It also imports Optuna, if that will be needed."""
    for name, options in space.items():
        if name not in (known := _fields(algorithm)):
            raise InputError(f"cannot tune '{name}', which is not a parameter. {suggest(name, known)}")
        if options == []:
            raise InputError(f"there are no values to try for {name}.")
        if (
            isinstance(options, Range)
            and _is_whole(algorithm, name)
            and (options.low % 1 or options.high % 1)
        ):
            raise InputError(f"{name} is a whole number, so the ends of its range must be whole.")
    sizes = [len(options) for options in space.values() if not isinstance(options, Range)]
    if len(sizes) < len(space):
        try:
            importlib.import_module("optuna")
        except ImportError as error:
            raise InputError('a range needs Optuna. Run: pip install "recsys-harness[optuna]"') from error
    elif math.prod(sizes) > MOST_CANDIDATES:
        raise InputError(
            f"the grid has {math.prod(sizes):,} combinations, and the limit is {MOST_CANDIDATES:,}. "
            "List fewer values, or give a range."
        )


def _with_values(algorithm: Algorithm, values: Values) -> Algorithm:
    given = {
        name: getattr(algorithm, field)
        for name, field in _fields(algorithm).items()
        if field in algorithm.model_fields_set
    }
    return type(algorithm).model_validate(given | values)


def _fields(algorithm: Algorithm) -> dict[str, str]:
    """Each parameter's attribute, by its name in suites."""
    return {field.alias or name: name for name, field in type(algorithm).model_fields.items()}


def _is_whole(algorithm: Algorithm, name: str) -> bool:
    types = _types_in(type(algorithm).model_fields[_fields(algorithm)[name]].annotation)
    return int in types and float not in types


def _types_in(annotation: Any) -> list[Any]:
    return [annotation, *(inner for part in get_args(annotation) for inner in _types_in(part))]
