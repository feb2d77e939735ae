"""A chart as an image, by matplotlib's renderer. A Figure would measure every text again, which is slow."""

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Bbox
from PIL import Image

from harness.report.plots.chart import Chart
from harness.report.plots.lettering import font_for, text_width
from harness.report.plots.marks import DASHES, Shape, Words, outline

#: A chart's pixel is a point, which is two of the image's.
DPI = 144
_ZOOM = DPI // 72
_SHARE_BEFORE = {"left": 0, "center": 0.5, "right": 1}


def image_of(chart: Chart) -> Image.Image:
    size = _ZOOM * chart.width, _ZOOM * chart.height
    renderer = RendererAgg(*size, DPI)
    memoryview(renderer.buffer_rgba()).cast("B")[:] = b"\xff" * (4 * size[0] * size[1])
    pixels = Affine2D().translate(0, -chart.height).scale(_ZOOM, -_ZOOM)
    area = Bbox(pixels.transform([(chart.left, chart.bottom), (chart.right, chart.top)]))
    for mark in chart.marks:
        if isinstance(mark, Words):
            _write(renderer, mark)
        else:
            _draw(renderer, mark, pixels, area)
    return Image.frombytes("RGB", size, renderer.buffer_rgba(), "raw", "RGBX")


def _write(renderer: RendererAgg, words: Words) -> None:
    pen = renderer.new_gc()
    pen.set_foreground(words.colour)
    share = _SHARE_BEFORE[words.align]
    left = words.x - (share and share * text_width(words.text, words.size, words.bold))
    font = font_for(words.text, words.size, words.bold)
    renderer.draw_text(pen, _ZOOM * left, round(_ZOOM * words.baseline), words.text, font, 0)


def _draw(renderer: RendererAgg, shape: Shape, pixels: Affine2D, area: Bbox) -> None:
    pen = renderer.new_gc()
    pen.set_foreground(shape.stroke or "none")
    pen.set_linewidth(shape.width if shape.stroke else 0)
    if shape.dashed:
        pen.set_dashes(0, DASHES)
    if shape.clipped:
        pen.set_clip_rectangle(area)
    fill = to_rgba(shape.fill) if shape.fill else None
    if shape.marker:
        upright = Affine2D().scale(_ZOOM, -_ZOOM)
        renderer.draw_markers(pen, outline(*shape.marker), upright, Path(shape.points), pixels, fill)
    else:
        renderer.draw_path(pen, Path(shape.points), pixels, fill)
