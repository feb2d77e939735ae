"""The shape of a data set: its ratings, and how unevenly they fall on users and items."""

from itertools import pairwise

import numpy as np

from harness.report.palette import DATA
from harness.report.plots import scales
from harness.report.plots.chart import Chart, Source
from harness.results.records import DatasetRecord


def data_profile(dataset: DatasetRecord) -> list[Chart]:
    source = Source(dataset.name, dataset.synthetic)
    charts = [_histogram(dataset.value_counts, source)] if len(dataset.value_counts) > 1 else []
    for noun, percentiles in (("user", dataset.user_activity), ("item", dataset.item_popularity)):
        if len(set(percentiles)) > 1:
            charts.append(_percentiles(noun, percentiles, source))
    return charts


def _histogram(value_counts: list[tuple[float, int]], source: Source) -> Chart:
    values, counts = zip(*sorted(value_counts), strict=True)
    shares = np.array(counts) / sum(counts)
    half = min(b - a for a, b in pairwise(values)) * 0.42
    x = scales.linear("value", [values[0] - half, values[-1] + half])
    if len(values) <= 11:
        x = scales.Scale(x.title, x.low, x.high, [(value, scales.plain(value)) for value in values])
    y = scales.from_zero("share of rows", shares.max(), lambda share: f"{100 * share:g}%")
    chart = Chart("Values", source, x, y, plot_height=160)
    for value, share in zip(values, shares, strict=True):
        left, right = chart.x([value - half, value + half])
        chart.box([left, max(right, left + 1)], [chart.y(share), chart.bottom], DATA)
    return chart


def _percentiles(noun: str, counts: list[int], source: Source) -> Chart:
    rows = np.array(counts)
    x = scales.linear(f"{noun}s, from fewest rows to most", [0, 100], lambda share: f"{share:g}%")
    y = scales.logarithmic("rows (log scale)", rows[rows > 0])
    chart = Chart(f"Rows per {noun}", source, x, y, plot_height=160)
    chart.line(chart.x(np.linspace(0, 100, len(rows))[rows > 0]), chart.y(rows[rows > 0]), DATA, width=2)
    return chart
