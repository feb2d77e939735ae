"""The user's own file as a data set."""

from pathlib import Path

import harness
from harness.data import reading


class File(reading.ReadOptions, harness.Dataset):
    """Your own ratings: delimited text, JSON Lines, Parquet, Excel, libFM or the Netflix Prize layout."""

    settled = True

    path: Path = harness.parameter(..., "The file, or a folder in the Netflix Prize layout.")

    def load(self, runtime: harness.Runtime) -> harness.Data:
        return reading.read(self.path, self, runtime)


@harness.hookimpl
def harness_datasets() -> dict[str, type[harness.Dataset]]:
    return {"file": File}
