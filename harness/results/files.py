"""Reads and writes results.json, and the per-user tallies beside it."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import ValidationError

from harness.errors import InputError, check_version
from harness.results.records import FORMAT_VERSION, Results, Tally

RESULTS_FILE = "results.json"
TALLIES_FILE = "per_user.npz"


def save_results(results: Results, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    # As np.savez would write it, but without holding every array at once.
    with zipfile.ZipFile(folder / TALLIES_FILE, "w") as archive:
        for name, array in _entries(results):
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.save(entry, array)
    (folder / RESULTS_FILE).write_text(results.model_dump_json(indent=1), "utf-8")


def _entries(results: Results) -> Iterator[tuple[str, NDArray[Any] | str]]:
    """Algorithms on one fold mostly share their counts, and repeats their sums: a copy is only a name."""
    yield "started", results.started
    originals: dict[tuple[object, ...], tuple[str, NDArray[Any]]] = {}
    for number, trial in enumerate(results.trials):
        for metric, tally in trial.tallies.items():
            for part, owner in (("sums", trial.algorithm), ("counts", None)):
                name, array = f"{number}/{part}/{metric}", getattr(tally, part)
                place = trial.dataset, trial.split, trial.fold, metric, owner
                if place in originals and np.array_equal(array, originals[place][1]):
                    yield name, originals[place][0]
                else:
                    originals[place] = name, array
                    yield name, tally.saved_sums if part == "sums" else array


def load_results(path: Path, tallies: bool = True) -> Results:
    """From a run's folder or its results.json. Only reports need the `tallies`, which may be absent."""
    file = results_file(path)
    results = results_from(read_json(file), file)
    if tallies and file.with_name(TALLIES_FILE).exists():
        _attach_tallies(results, file.with_name(TALLIES_FILE))
    return results


def results_file(path: Path) -> Path:
    return path / RESULTS_FILE if path.is_dir() else path


def read_json(file: Path) -> Any:
    try:
        return json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Give a folder that `harness run` wrote.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid JSON: {error}") from error


def results_from(saved: Any, file: Path) -> Results:
    """`saved` is the JSON in `file`."""
    if not isinstance(saved, dict) or saved.get("format") != Results.model_fields["format"].default:
        raise InputError(f"{file}: not a results file of recsys-harness.")
    check_version(file, saved.get("version"), FORMAT_VERSION)
    with validating(file):
        return Results.model_validate(saved)


@contextmanager
def validating(file: Path) -> Iterator[None]:
    """Turns pydantic's first complaint into bad input at its place in `file`."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error


def _attach_tallies(results: Results, file: Path) -> None:
    try:
        with file.open("rb") as stream, np.load(stream) as archive:
            if archive["started"] != results.started:
                return  # Another run's, as in a folder that holds several results files.
            arrays = dict(archive)

        def array(name: str) -> NDArray[Any]:
            return arrays[name] if arrays[name].ndim else arrays[str(arrays[name])]

        for name in arrays:
            match name.split("/", 2):
                case number, "sums", metric:
                    tally = Tally(array(name), array(f"{number}/counts/{metric}"))
                    results.trials[int(number)].tallies[metric] = tally
    except (OSError, EOFError, ValueError, LookupError, zipfile.BadZipFile) as error:
        raise InputError(f"{file}: damaged ({error}). Delete it to report without intervals.") from error
