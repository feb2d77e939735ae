"""The MovieLens data sets."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

import harness
from harness.data import reading


class MovieLens(harness.Dataset):
    """Film ratings collected by GroupLens (Harper and Konstan 2015), for research use."""

    size: Literal["100k"] = harness.parameter("100k", "Which release.")

    def load(self, runtime: harness.Runtime) -> harness.Data:
        data = reading.read(Path(os.environ["HARNESS_DATA"], "ml-100k", "u.data"))
        folds = np.arange(len(data.ratings)) // 20_000
        return replace(data, given=tuple(harness.Fold(folds != n, folds == n) for n in range(5)))


@harness.hookimpl
def harness_datasets() -> dict[str, type[harness.Dataset]]:
    return {"movielens": MovieLens}
