"""One trial as plain data, so that it can cross to another process or host, and be a cache key."""

from pathlib import Path
from typing import Any, Self

import numpy as np

from harness.data.loaded import Fold
from harness.data.mapped import fingerprint
from harness.evaluation.settings import Procedure
from harness.plugin.registry import P, Registry
from harness.results.records import Record, Status, Trial
from harness.suite.resolved import Chosen
from harness.suite.schema import Limits


class Recipe(Record):
    """How to build a plugin again."""

    use: str
    parameters: dict[str, Any]

    @classmethod
    def of(cls, chosen: Chosen[Any]) -> Self:
        return cls(
            use=chosen.registered.name, parameters=chosen.plugin.model_dump(mode="json", exclude_unset=True)
        )

    def build(self, registry: Registry, base: type[P]) -> P:
        return registry.find(base, self.use).cls.model_validate(self.parameters)


def digest_of(fold: Fold) -> str:
    return fingerprint((np.packbits(fold.train), np.packbits(fold.test)))


class FoldKey(Record):
    #: The data set's fingerprint.
    data: str
    split: Recipe
    number: int
    seed: int
    #: A digest of the rows that the split chose when the run was planned.
    masks: str


class Task(Record):
    fold: FoldKey
    algorithm: Recipe
    procedure: Procedure
    metrics: dict[str, Recipe]
    limits: Limits
    plugin_files: tuple[Path, ...]
    #: The trial with its labels and thread count, and nothing measured yet.
    blank: Trial

    def failed(self, status: Status, error: str, **known: Any) -> Trial:
        return self.blank.model_copy(update={**known, "status": status, "error": error})
