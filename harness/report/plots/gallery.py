"""Saves charts as SVG and PNG files, and readies them for a page."""

import logging
import warnings
from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import matplotlib as mpl
from markupsafe import Markup

from harness.report.escaping import file_stem
from harness.report.plots.chart import Chart
from harness.report.plots.raster import DPI, image_of
from harness.report.plots.svg import svg_of


class Gallery:
    """The plots of one page."""

    def __init__(self, folder: Path, compressor: Executor) -> None:
        self._folder = folder
        self._compressor = compressor
        self._names: set[str] = set()
        self.saving: list[Future[None]] = []

    def add(self, chart: Chart, saved: bool = True) -> Markup:
        """The chart as an `<svg>` element. Unless `saved` is false, it is also written to two files."""
        name = file_stem(f"{chart.source.name[:40]} {chart.title}", self._names)
        svg = svg_of(chart, name)
        if saved:
            self._folder.mkdir(exist_ok=True)
            (self._folder / f"{name}.svg").write_text(svg, "utf-8")
            png, image = self._folder / f"{name}.png", image_of(chart)
            self.saving.append(self._compressor.submit(image.save, png, dpi=(DPI, DPI), compress_level=2))
        return Markup(svg)


@contextmanager
def gallery_in(folder: Path) -> Iterator[Gallery]:
    """Charts are made inside this, so that they look the same whatever the user's matplotlibrc."""
    # A font for another script may lack a bold face.
    log = logging.getLogger("matplotlib.font_manager")
    level = log.level
    log.setLevel(logging.ERROR)
    try:
        with mpl.rc_context(), warnings.catch_warnings(), ThreadPoolExecutor(1) as compressor:
            mpl.rcdefaults()
            # A letter that no installed font has becomes a box in the PNG. The SVG keeps it.
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
            gallery = Gallery(folder, compressor)
            yield gallery
            for image in gallery.saving:
                image.result()
    finally:
        log.setLevel(level)
