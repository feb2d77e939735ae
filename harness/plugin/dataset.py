"""Data sets, and the splits that cut them into training and test rows."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

from harness.data.loaded import Data, Fold
from harness.data.parameters import Plugin
from harness.native import Runtime
from harness.plugin.needs import Need, unmet_need


class Dataset(Plugin):
    #: True for generated data. Every report then says so.
    synthetic: ClassVar[bool] = False
    #: True if `load` has seen to repeated pairs itself. Otherwise the harness looks for them.
    settled: ClassVar[bool] = False

    @abstractmethod
    def load(self, runtime: Runtime) -> Data:
        """Reads or generates the data. Raises InputError if the user must fix something."""


class Split(Plugin):
    #: A split that needs times is shown every logged row, and repeats are settled on each side of its cut.
    needs: ClassVar[tuple[Need, ...]] = ()

    def refusal(self, data: Data) -> str | None:
        """Why this data cannot be split so, or None. Asked before a run starts."""
        return unmet_need(self.needs, data.ratings)

    @abstractmethod
    def folds(self, data: Data, runtime: Runtime) -> Iterator[Fold]:
        """Masks over `data.ratings`, fixed by the runtime's seed."""
