"""A suite's data set, loaded, checked and filtered."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from harness.data.loaded import Data
from harness.data.mapped import fingerprint
from harness.data.repeats import settled
from harness.errors import InputError
from harness.native import Runtime
from harness.plugin.faults import described
from harness.suite.resolved import Chosen, ChosenDataset


def load_dataset(dataset: ChosenDataset, runtime: Runtime) -> Data:
    with blamed_on(dataset):
        data = dataset.loaded or dataset.plugin.load(runtime)
        if not isinstance(data, Data):
            raise InputError(f"`load` must return a harness.Data, not a {type(data).__name__}.")
        if not len(data.ratings):
            raise InputError("it has no rows.")
        if not math.isfinite(data.ratings.mean):
            raise InputError("some of its values are NaN or infinite.")
        return dataset.filters.apply(data if dataset.plugin.settled else settled(data, runtime), runtime)


def data_fingerprint(data: Data) -> str:
    return fingerprint((data.ratings, data.given, data.history, data.repeat_policy))


@contextmanager
def blamed_on(chosen: Chosen[Any]) -> Iterator[None]:
    """Gives whatever a plugin raises the place of its entry in the suite."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{chosen.location}: {chosen.label}: {error}") from error
    except (Exception, SystemExit) as error:
        raise InputError(f"{chosen.location}: {chosen.label} failed: {described(error)}") from error
