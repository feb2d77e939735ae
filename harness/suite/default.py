"""The comparison for data that comes without a suite."""

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import yaml

from harness.data import reading
from harness.data.loaded import Data
from harness.data.ratings import Ratings
from harness.data.repeats import settled
from harness.suite.bundled import FOLDER
from harness.suite.document import Document
from harness.suite.load import DEFAULT_METRICS, resolve
from harness.suite.resolved import Suite

#: What a suite records in place of a path, for data that was given as an object.
IN_MEMORY = Path("(data in memory)")


def read_any(source: Any, options: reading.ReadOptions) -> Data:
    """A path, a DataFrame or a matrix is read. What is read already is passed through."""
    return (
        source.origin or settled(Data(source))
        if isinstance(source, Ratings)
        else reading.read(source, options)
    )


def dataset_entry(source: Any, options: reading.ReadOptions) -> dict[str, Any]:
    settings = options.model_dump(mode="json", exclude_unset=True)
    if isinstance(source, str | PathLike):
        path = Path(source).absolute()
        return {"use": "file", "name": path.name, "with": {"path": str(path)} | settings}
    return {"use": "file", "name": "data", "with": {"path": str(IN_MEMORY)} | settings}


def with_loaded(suite: Suite, data: Data) -> Suite:
    return replace(suite, datasets=[replace(dataset, loaded=data) for dataset in suite.datasets])


def default_suite(source: Any, options: reading.ReadOptions) -> tuple[Suite, str]:
    """The suite that fits this data, and its text, for the user to edit and run again."""
    from jinja2 import StrictUndefined, Template

    data = read_any(source, options)
    rows, entry = data.ratings, dataset_entry(source, options)
    template = Template(
        (FOLDER / "default.yaml.jinja").read_text("utf-8"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    dump = partial(yaml.safe_dump, sort_keys=False, allow_unicode=True)
    text = template.render(
        name=dump({"name": entry["name"]}),
        datasets=dump([entry]),
        metrics=DEFAULT_METRICS[rows.catalog.feedback],
        rows=len(rows),
        feedback=rows.catalog.feedback,
        has_ids=rows.catalog.has_ids,
        has_times=rows.times is not None,
        has_test_rows=bool(data.given),
    )
    # Messages name the user's file: nobody has seen this text yet, so its lines mean nothing.
    document = Document(Document.parse(text.encode(), Path("suite")).value, entry["name"])
    return with_loaded(resolve(document, Path("suite")), data), text
