"""Reads and writes results.json, and the per-user tallies beside it."""

import json
import zipfile
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from harness.errors import InputError, check_version
from harness.results.records import FORMAT_VERSION, Results, Tally

RESULTS_FILE = "results.json"
TALLIES_FILE = "per_user.npz"


def save_results(results: Results, folder: Path) -> None:
    arrays = {
        f"{number}/{part}/{metric}": getattr(tally, part)
        for number, trial in enumerate(results.trials)
        for metric, tally in trial.tallies.items()
        for part in ("sums", "counts")
    }
    folder.mkdir(parents=True, exist_ok=True)
    np.savez(folder / TALLIES_FILE, started=results.started, **arrays)
    (folder / RESULTS_FILE).write_text(results.model_dump_json(indent=1), "utf-8")


def load_results(path: Path) -> Results:
    """From a run's folder or its results.json. Without the tallies file, trials have no tallies."""
    file = path / RESULTS_FILE if path.is_dir() else path
    try:
        saved = json.loads(file.read_bytes())
    except OSError as error:
        raise InputError(f"{file}: {error.strerror}. Give a folder that `harness run` wrote.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{file}: not valid JSON: {error}") from error
    if not isinstance(saved, dict) or saved.get("format") != Results.model_fields["format"].default:
        raise InputError(f"{file}: not a results file of recsys-harness.")
    check_version(file, saved.get("version"), FORMAT_VERSION)
    try:
        results = Results.model_validate(saved)
    except ValidationError as error:
        first = error.errors()[0]
        raise InputError(f"{file}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from error
    if (tallies := file.with_name(TALLIES_FILE)).exists():
        _attach_tallies(results, tallies)
    return results


def _attach_tallies(results: Results, file: Path) -> None:
    try:
        with file.open("rb") as stream, np.load(stream) as arrays:
            if arrays["started"] != results.started:
                return  # Another run's, as in a folder that holds several results files.
            for key in arrays:
                match key.split("/", 2):
                    case number, "sums", metric:
                        tally = Tally(arrays[key], arrays[f"{number}/counts/{metric}"])
                        results.trials[int(number)].tallies[metric] = tally
    except (OSError, EOFError, ValueError, LookupError, zipfile.BadZipFile) as error:
        raise InputError(f"{file}: damaged ({error}). Delete it to report without intervals.") from error
