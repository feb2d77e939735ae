"""`harness.load`, `harness.run` and `harness.fit`."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from harness.api.arguments import ratings_from, runtime_of, thread_count, whole_number
from harness.api.recommender import Recommender, train_recommender
from harness.data import reading
from harness.data.ratings import Ratings
from harness.errors import InputError, ModelError
from harness.evaluation.settings import Procedure
from harness.execution.installed import installed_plugins
from harness.execution.publish import check_writable, publish
from harness.execution.run import run_suite
from harness.plugin.algorithm import Algorithm
from harness.results.records import Results
from harness.suite.bundled import names_a_suite
from harness.suite.default import dataset_entry, default_suite, read_any, with_loaded
from harness.suite.load import choose, read_suite, resolve


def load(source: Any, **options: Any) -> Ratings:
    """Reads a file, a DataFrame, a SciPy sparse matrix or an array with NaN holes.

    `options` are those of the `file` data set, such as `columns`, `scale` or `context`.
    """
    return ratings_from(source, options)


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
    elif data is not None:
        raise InputError(
            "harness.run takes a suite and its data, or data alone. The first argument is no suite."
        )
    else:
        resolved, _ = default_suite(suite, options)
    if out is not None:
        out = Path(out).expanduser()
        check_writable(out, resolved)
    results = run_suite(
        resolved,
        command=f"harness.run({str(suite)!r})" if isinstance(suite, str | PathLike) else "harness.run(...)",
        threads=thread_count(threads),
        jobs=whole_number("jobs", jobs, 1),
        scheduler=scheduler,
        fresh=fresh,
    )
    if out is not None and (failures := publish(results, out, resolved.reporters).failures):
        raise ModelError("\n".join(failures))
    return results


def fit(
    algorithm: str | Algorithm, ratings: Any, *, seed: int = 0, threads: int | None = None, **parameters: Any
) -> Recommender:
    """Trains a named algorithm with these parameters, or an Algorithm object, on anything `load` reads."""
    if isinstance(algorithm, str):
        name, algorithm = algorithm, choose(installed_plugins(), Algorithm, algorithm, parameters).plugin
    elif isinstance(algorithm, Algorithm) and not parameters:
        name = type(algorithm).__name__
    else:
        raise InputError(
            "harness.fit takes an algorithm's name and its parameters, or an Algorithm object alone."
        )
    return train_recommender(name, algorithm, Procedure(), {}, load(ratings), runtime_of(seed, threads))
