"""The search for parameters: every combination of listed values, or Optuna's choices within ranges."""

import importlib
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, get_args

from pydantic import ValidationError

from harness.errors import InputError, ModelError, suggest
from harness.evaluation.settings import Range
from harness.evaluation.validation import Criterion, Validator
from harness.plugin.algorithm import Algorithm
from harness.results.records import Candidate, TuningRecord

Space = Mapping[str, list[Any] | Range]
Values = dict[str, Any]


class Search:
    """Scores candidates on the same validation folds, and remembers them."""

    def __init__(
        self, algorithm: Algorithm, criterion: Criterion, folds: Callable[[], Iterable[Validator]]
    ) -> None:
        self._algorithm, self._criterion, self._folds = algorithm, criterion, folds
        self._tried: list[tuple[Values, float | None]] = []
        self._first_failure = ""

    def cost(self, values: Values) -> float | None:
        """Lower is better. None if the candidate cannot be trained, as when it diverges."""
        known = [score for tried, score in self._tried if tried == values]
        score = known[0] if known else self._score(values)
        if not known:
            self._tried.append((values, score))
        return None if score is None else self._criterion.cost(score)

    def _score(self, values: Values) -> float | None:
        try:
            candidate = with_values(self._algorithm, values)
            return fmean(_score_on(fold, candidate) for fold in self._folds())
        except (ModelError, ValidationError) as error:
            cause = error.errors()[0]["msg"] if isinstance(error, ValidationError) else error
            self._first_failure = self._first_failure or f"With {values}: {cause}"
            return None

    def result(self) -> tuple[Algorithm, TuningRecord]:
        """The best candidate; of equals, the first that was tried."""
        scored = [(values, score) for values, score in self._tried if score is not None]
        if not scored:
            raise ModelError(f"every candidate failed in tuning. {self._first_failure}")
        chosen, _ = min(scored, key=lambda pair: self._criterion.cost(pair[1]))
        candidates = [Candidate(parameters=values, score=score) for values, score in self._tried]
        record = TuningRecord(metric=self._criterion.name, candidates=candidates, chosen=chosen)
        return with_values(self._algorithm, chosen), record


def _score_on(fold: Validator, candidate: Algorithm) -> float:
    if reason := candidate.refusal(fold.train):
        raise ModelError(reason)
    return fold.best(candidate).score


def with_values(algorithm: Algorithm, values: Values) -> Algorithm:
    """A validated copy with these parameters, by the names that suites use."""
    fields = _fields(algorithm)
    given = {
        name: getattr(algorithm, field)
        for name, field in fields.items()
        if field in algorithm.model_fields_set
    }
    return type(algorithm).model_validate(given | values)


def _fields(algorithm: Algorithm) -> dict[str, str]:
    return {field.alias or name: name for name, field in type(algorithm).model_fields.items()}


def check_space(algorithm: Algorithm, space: Space) -> None:
    """Raises InputError if the space cannot be searched. It also imports Optuna, if that will be needed."""
    for name, options in space.items():
        if name not in _fields(algorithm):
            raise InputError(
                f"cannot tune '{name}', which is no parameter. {suggest(name, _fields(algorithm))}"
            )
        if isinstance(options, Range):
            if _is_whole(algorithm, name) and options.low % 1 + options.high % 1:
                raise InputError(f"{name} is a whole number, so the ends of its range must be whole.")
            try:
                importlib.import_module("optuna")
            except ImportError as error:
                raise InputError(
                    'tuning in a range needs Optuna. Run: pip install "recsys-harness[optuna]"'
                ) from error
        elif not options:
            raise InputError(f"there are no values to try for {name}.")


def explore(search: Search, algorithm: Algorithm, space: Space, trials: int, seed: int) -> None:
    lists = [options for options in space.values() if not isinstance(options, Range)]
    if len(lists) < len(space):
        _explore_ranges(search, algorithm, space, trials, seed)
        return
    for combination in itertools.product(*lists):
        search.cost(dict(zip(space, combination, strict=True)))


def _explore_ranges(search: Search, algorithm: Algorithm, space: Space, trials: int, seed: int) -> None:
    import optuna

    def suggested(trial: optuna.Trial, name: str, options: Sequence[Any] | Range) -> Any:
        if not isinstance(options, Range):
            # By position, since Optuna takes only numbers and text as choices.
            return options[trial.suggest_categorical(name, range(len(options)))]
        if _is_whole(algorithm, name):
            return trial.suggest_int(name, int(options.low), int(options.high), log=options.log)
        return trial.suggest_float(name, options.low, options.high, log=options.log)

    def objective(trial: optuna.Trial) -> float:
        cost = search.cost({name: suggested(trial, name, options) for name, options in space.items()})
        # A failure counts as the worst result, which steers the sampler away from it.
        return float("inf") if cost is None else cost

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    # Optuna's own ten random trials would use up most of a small budget.
    sampler = optuna.samplers.TPESampler(seed=seed % 2**32, n_startup_trials=min(10, 2 + trials // 4))
    study = optuna.create_study(sampler=sampler)
    for _ in range(trials):
        trial = study.ask()
        study.tell(trial, objective(trial))


def _is_whole(algorithm: Algorithm, name: str) -> bool:
    types = _types_in(type(algorithm).model_fields[_fields(algorithm)[name]].annotation)
    return int in types and float not in types


def _types_in(annotation: Any) -> list[Any]:
    return [annotation, *(inner for part in get_args(annotation) for inner in _types_in(part))]
