"""Reporters turn saved results into files. They never see a model."""

from abc import abstractmethod
from pathlib import Path

from harness.data.parameters import Plugin
from harness.results.records import Results


class Reporter(Plugin):
    @abstractmethod
    def write(self, results: Results, folder: Path) -> None:
        """Writes files under `folder`. The harness moves them into the run's folder once they are whole."""
