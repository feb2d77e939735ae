"""Turns a suite file into a Suite, or into one error that lists all that is wrong with it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from math import prod
from os import PathLike
from pathlib import Path
from typing import Any

from harness.data.ratings import Feedback
from harness.errors import InputError, suggest
from harness.evaluation.settings import Procedure, Range
from harness.plugin.algorithm import Algorithm
from harness.plugin.dataset import Dataset, Split
from harness.plugin.metric import Metric
from harness.plugin.registry import P, Registry
from harness.plugin.reporter import Reporter
from harness.results.records import TRIAL_COLUMNS
from harness.suite.bundled import find_suite
from harness.suite.document import Document, Place
from harness.suite.problems import Problems, bracket_advice
from harness.suite.resolved import Chosen, ChosenAlgorithm, ChosenDataset, ChosenSplit, Suite
from harness.suite.schema import AlgorithmEntry, Entry, SuiteFile

MOST_COMBINATIONS = 10_000

DEFAULT_METRICS: dict[Feedback, tuple[str, ...]] = {
    "ratings": ("rmse", "mae"),
    "implicit": ("ndcg@10", "recall@10", "precision@10", "coverage@10"),
    # Log loss leads because it has intervals and tests, and AUC has none.
    "labels": ("log_loss", "auc", "accuracy"),
}


def load_suite(source: str | PathLike[str] | Mapping[str, Any]) -> Suite:
    """From a file, the name of a bundled suite, or a dict with the same keys."""
    return resolve(*read_suite(source))


def read_suite(source: str | PathLike[str] | Mapping[str, Any]) -> tuple[Document, Path]:
    """The document, and the path that gives it its name and the folder of its relative paths."""
    if isinstance(source, Mapping):
        return Document(_plain(source), "suite"), Path("suite")
    path = find_suite(Path(source))
    return Document.read(path), path


def _plain(value: Any) -> Any:
    """As YAML would give it: lists for tuples, ranges and arrays, and Python's own numbers."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def resolve(document: Document, path: Path) -> Suite:
    if not isinstance(document.value, dict):
        raise InputError(f"{document.locate(())}: a suite needs the keys `datasets:` and `algorithms:`.")
    problems = Problems(document, path.absolute().parent)
    settings = problems.validate(SuiteFile, document.value, ())
    for number, file in enumerate(settings.plugins if settings else []):
        if not file.is_file():
            problems.add(("plugins", number), f"there is no plugin file {file}.")
    problems.raise_any()
    assert settings is not None
    suite = _Resolver(Registry(settings.plugins), problems).suite(settings, path.stem)
    problems.raise_any()
    return suite


def with_default_metrics(suite: Suite, feedbacks: Iterable[Feedback]) -> Suite:
    """Where the suite names no metrics, gives it those that suit such data."""
    if suite.settings.metrics:
        return suite
    names = dict.fromkeys(name for feedback in feedbacks for name in DEFAULT_METRICS[feedback])
    defaults = [choose(suite.registry, Metric, name) for name in names]
    return replace(
        suite, metrics=defaults + [metric for metric in suite.metrics if metric.label not in names]
    )


def choose(registry: Registry, base: type[P], name: str, parameters: Mapping[str, Any] = {}) -> Chosen[P]:
    """One plugin, checked as an entry of a suite would be."""
    problems = Problems(Document({}, name), Path.cwd())
    entry = Entry.model_validate({"use": name, "with": _plain(parameters)})
    chosen = _Resolver(registry, problems).choose(base, entry, ())
    problems.raise_any()
    assert chosen is not None
    return chosen


class _Resolver:
    def __init__(self, registry: Registry, problems: Problems) -> None:
        self._registry = registry
        self._problems = problems

    def suite(self, settings: SuiteFile, name: str) -> Suite:
        everything = [Entry(use=reporter.name) for reporter in self._registry.all(Reporter)]
        reporters = everything if settings.reporters is None else settings.reporters
        suite = Suite(
            name=settings.name or name,
            settings=settings,
            registry=self._registry,
            datasets=[
                ChosenDataset(**vars(chosen), filters=entry.filters)
                for entry, chosen in self._section(Dataset, "datasets", settings.datasets)
            ],
            splits=[
                ChosenSplit(**vars(chosen), only=entry.only)
                for entry, chosen in self._section(Split, "splits", settings.splits)
            ],
            algorithms=[
                row
                for number, entry in enumerate(self._labelled("algorithms", settings.algorithms))
                for row in self._algorithm(entry, ("algorithms", number), settings)
            ],
            metrics=self._metrics(settings),
            reporters=[chosen for _, chosen in self._section(Reporter, "reporters", reporters)],
        )
        # An entry that failed has no label, and every mention of it would be reported too.
        self._problems.raise_any()
        self._check_labels(suite)
        return suite

    def choose(
        self, base: type[P], entry: Entry, place: Place, more: Mapping[str, tuple[Any, Place]] = {}
    ) -> Chosen[P] | None:
        """`more` has parameters from outside `with:`, each with its place."""
        use, at, k = entry.use.partition("@") if base is Metric else (entry.use, "", "")
        more = {"k": (k, place)} if at else more
        try:
            registered = self._registry.find(base, use)
            if missing := registered.missing_requirement():
                raise InputError(missing)
            if at and "k" not in registered.cls.model_fields:
                raise InputError(f"'{use}' has no parameter k, so it takes no @{k}.")
        except InputError as error:
            self._problems.add((*place, "use"), _misnamed(base, entry.use) or str(error))
            return None
        for key in more.keys() & entry.parameters.keys():
            self._problems.add(more[key][1], f"'{key}' is set here and under `with:`. Keep one.")
        given = entry.parameters | {key: value for key, (value, _) in more.items()}
        moved = {key: where for key, (_, where) in more.items()}
        plugin = self._problems.validate(registered.cls, given, (*place, "with"), moved)
        if plugin is None:
            return None
        return Chosen(entry.name or entry.use, registered, plugin, self._problems.document.locate(place))

    def _section(self, base: type[P], key: str, entries: Sequence[Any]) -> Iterator[tuple[Any, Chosen[P]]]:
        for number, entry in enumerate(self._labelled(key, entries)):
            if chosen := self.choose(base, entry, (key, number)):
                yield entry, chosen

    def _labelled(self, key: str, entries: Sequence[Any]) -> list[Any]:
        """Unnamed entries of one plugin are told apart by the parameters in which they differ."""
        unnamed: dict[str, list[Entry]] = {}
        for entry in entries:
            if entry.name is None:
                unnamed.setdefault(entry.use, []).append(entry)
        labelled, seen = [], set()
        for number, entry in enumerate(entries):
            differing = {
                name: value
                for name, value in entry.parameters.items()
                if any(twin.parameters.get(name) != value for twin in unnamed.get(entry.use, []))
            }
            label = entry.name or _label(entry.use, differing)
            if label in seen:
                self._problems.add((key, number), f"two {key} are called '{label}'. Give one a `name:`.")
            seen.add(label)
            labelled.append(entry.model_copy(update={"name": label}))
        return labelled

    def _algorithm(
        self, entry: AlgorithmEntry, place: Place, settings: SuiteFile
    ) -> Iterator[ChosenAlgorithm]:
        tried = {
            key: [values.low, values.high] if isinstance(values, Range) else values
            for key, values in entry.tune.items()
        }
        for key in tried.keys() & entry.sweep.keys():
            self._problems.add((*place, "sweep", key), f"'{key}' is both tuned and swept. Keep one.")
        if prod(map(len, [*tried.values(), *entry.sweep.values()])) > MOST_COMBINATIONS:
            self._problems.add(
                place, f"`tune` and `sweep` may give at most {MOST_COMBINATIONS:,} combinations."
            )
            return
        procedure = Procedure(
            tune=entry.tune,
            tuning=entry.tuning,
            early_stopping=entry.early_stopping,
            ranking=settings.ranking,
            curves=settings.curves,
        )
        for swept in _combinations(entry.sweep):
            fixed = {key: (value, (*place, "sweep", key)) for key, value in swept.items()}
            candidates = [
                self.choose(
                    Algorithm,
                    entry,
                    place,
                    fixed | {key: (value, (*place, "tune", key)) for key, value in candidate.items()},
                )
                for candidate in _combinations(tried)
            ]
            if chosen := candidates[0]:
                yield ChosenAlgorithm(
                    **vars(replace(chosen, label=_label(chosen.label, swept))),
                    only=entry.only,
                    procedure=procedure,
                    repeats=entry.repeats or settings.repeats,
                    swept=swept,
                    swept_from=chosen.label if swept else None,
                )

    def _metrics(self, settings: SuiteFile) -> list[Chosen[Metric]]:
        """Those listed, and then any other that tuning or early stopping judges by."""
        metrics = {chosen.label: chosen for _, chosen in self._section(Metric, "metrics", settings.metrics)}
        for number, label in enumerate(metrics):
            if label in TRIAL_COLUMNS:
                self._problems.add(("metrics", number), f"'{label}' is a column of results.csv already.")
        for number, entry in enumerate(settings.algorithms):
            for key, judge in (("tuning", entry.tuning), ("early_stopping", entry.early_stopping)):
                if judge and judge.metric and judge.metric not in metrics:
                    place = ("algorithms", number, key, "metric")
                    if chosen := self.choose(Metric, Entry(use=judge.metric), place):
                        metrics[chosen.label] = chosen
        return list(metrics.values())

    def _check_labels(self, suite: Suite) -> None:
        thresholds = suite.settings.thresholds.labels()
        mentions = [(("thresholds", *place), kind, label) for place, kind, label in thresholds]
        for key in ("splits", "algorithms"):
            for number, entry in enumerate(getattr(suite.settings, key)):
                for kind, labels in entry.only:
                    mentions += [((key, number, "only", kind), kind, label) for label in labels or []]
        for place, kind, label in mentions:
            known = [chosen.label for chosen in getattr(suite, kind)]
            if kind == "metrics" and not suite.settings.metrics:
                known += [name for names in DEFAULT_METRICS.values() for name in names]
            if label not in known:
                self._problems.add(place, f"none of the {kind} is called '{label}'. {suggest(label, known)}")
        for label, count in Counter(row.label for row in suite.algorithms).items():
            if count > 1:
                self._problems.add(("algorithms",), f"a sweep makes a second row called '{label}'.")


def _misnamed(base: type[P], use: str) -> str | None:
    """Advice for what stands in place of a name, and is no attempt at one."""
    if "," in use:
        return f"'{use}' is not one name. {bracket_advice(use)}"
    if base is Dataset and Path(use).suffix:
        return (
            f"'{use}' is not the name of a data set. For a file, write {{use: file, with: {{path: {use}}}}}."
        )
    return None


def _combinations(values: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(values, combination, strict=True)) for combination in product(*values.values()))


def _label(name: str, parameters: Mapping[str, Any]) -> str:
    return " ".join([name, *(f"{key}={value}" for key, value in parameters.items())])
