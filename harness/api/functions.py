"""`harness.load`, `harness.run` and `harness.fit`."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from harness.api.recommender import Recommender, train_recommender
from harness.data import reading
from harness.data.ratings import Ratings
from harness.errors import InputError, ModelError
from harness.evaluation.settings import Procedure
from harness.execution.publish import check_writable, publish
from harness.execution.run import run_suite
from harness.execution.system import usable_cores
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm
from harness.plugin.registry import Registry
from harness.results.records import Results
from harness.suite.bundled import names_a_suite
from harness.suite.default import dataset_entry, default_suite, read_any, with_loaded
from harness.suite.document import Document
from harness.suite.load import choose, read_suite, resolve
from harness.suite.problems import Problems


def load(source: Any, **options: Any) -> Ratings:
    """Reads a file, a DataFrame, a SciPy sparse matrix or an array with NaN holes.

    `options` are those of the `file` data set, such as `columns`, `scale` or `context`.
    """
    problems = Problems(Document({}, "harness.load"), Path.cwd())
    checked = problems.validate(reading.ReadOptions, options, ())
    problems.raise_any()
    assert checked is not None
    return read_any(source, checked).ratings


def run(
    suite: Any,
    data: Any = None,
    *,
    out: str | PathLike[str] | None = None,
    threads: int | None = None,
    jobs: int = 1,
    scheduler: str | None = None,
    fresh: bool = False,
) -> Results:
    """Runs a suite (a file, a bundled name or a dict), or the default comparison on anything `load` reads.

    `data` takes the place of the suite's data sets. Reports are written only if there is an `out`.
    A trial that fails raises nothing: see `Results.failures`.
    """
    options = reading.ReadOptions()
    if isinstance(suite, Mapping) or (isinstance(suite, str | PathLike) and names_a_suite(Path(suite))):
        document, path = read_suite(suite)
        if data is None or not isinstance(document.value, dict):
            resolved = resolve(document, path)
        else:
            document = replace(document, value=document.value | {"datasets": [dataset_entry(data, options)]})
            resolved = with_loaded(resolve(document, path), read_any(data, options))
    else:
        resolved, _ = default_suite(suite, options)
    if out is not None:
        check_writable(Path(out))
    results = run_suite(
        resolved,
        command=f"harness.run({str(suite)!r})" if isinstance(suite, str | PathLike) else "harness.run(...)",
        threads=threads and runtime_of(0, threads).threads,
        jobs=jobs,
        scheduler=scheduler,
        fresh=fresh,
    )
    if out is not None and (failures := publish(results, Path(out), resolved.reporters).failures):
        raise ModelError("\n".join(failures))
    return results


def fit(
    algorithm: str | Algorithm, ratings: Any, *, seed: int = 0, threads: int | None = None, **parameters: Any
) -> Recommender:
    """Trains a named algorithm with these parameters, or an Algorithm object, on anything `load` reads."""
    if isinstance(algorithm, str):
        name, algorithm = algorithm, choose(Registry(), Algorithm, algorithm, parameters).plugin
    elif isinstance(algorithm, Algorithm) and not parameters:
        name = type(algorithm).__name__
    else:
        raise InputError(
            "harness.fit takes an algorithm's name and its parameters, or an Algorithm object alone."
        )
    return train_recommender(name, algorithm, Procedure(), {}, load(ratings), runtime_of(seed, threads))


def runtime_of(seed: int, threads: int | None) -> Runtime:
    if seed < 0 or (threads is not None and threads < 1):
        raise InputError("the seed must be 0 or more, and threads 1 or more.")
    return Runtime(seed, threads or len(usable_cores()))
