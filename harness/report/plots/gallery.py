"""Saves charts as SVG and PNG files, and readies them for a page."""

import io
import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
import matplotlib.style
from markupsafe import Markup

from harness.report.escaping import file_stem
from harness.report.formats import printable
from harness.report.plots.chart import Chart
from harness.report.plots.lettering import FAMILY

_SETTINGS = {
    # Text stays text, so a browser can search it and draw any script.
    "svg.fonttype": "none",
    "font.sans-serif": [FAMILY, "Helvetica", "Arial"],
    # A label such as $x_1$ is not a formula.
    "text.parse_math": False,
}


@contextmanager
def drawing() -> Iterator[None]:
    """Charts are made and saved inside this, so that they look the same whatever the user's matplotlibrc."""
    with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
        # A letter that no installed font has becomes a box in the PNG. The SVG keeps it.
        warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
        # Such a font may also lack a bold face.
        log = logging.getLogger("matplotlib.font_manager")
        level = log.level
        log.setLevel(logging.ERROR)
        try:
            yield
        finally:
            log.setLevel(level)


class Gallery:
    """The plots of one page. Their files go in `folder`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._names: set[str] = set()

    def add(self, chart: Chart, saved: bool = True) -> Markup:
        """The chart as an `<svg>` element. Unless `saved` is false, it is also written to two files."""
        name = file_stem(f"{chart.source.name[:40]} {chart.title}", self._names)
        svg = io.StringIO()
        # The salt fixes the ids inside the drawing, and keeps them apart from the others on the page.
        mpl.rcParams["svg.hashsalt"] = name
        chart.figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
        if saved:
            self._folder.mkdir(exist_ok=True)
            (self._folder / f"{name}.svg").write_text(svg.getvalue(), "utf-8")
            chart.figure.savefig(self._folder / f"{name}.png", dpi=144, pil_kwargs={"compress_level": 2})
        return _element(svg.getvalue(), chart)


def _element(document: str, chart: Chart) -> Markup:
    # Matplotlib has escaped all text, so these patterns can match only its own tags.
    body = document.partition("<svg")[2].partition(">")[2]
    body = re.sub(r'<g id="series-(\d+)-\d+"', r'<g data-series="\1"', body)
    body = re.sub(r'<g id="[^"]*"', "<g", body)
    opening = Markup('<svg viewBox="0 0 {} {}" role="img" aria-label="{}">')
    return opening.format(chart.width, chart.height, printable(f"{chart.title}: {chart.source}")) + Markup(
        body
    )
