"""Each kind of input beside pandas, which reads it and numbers its ids, but settles no repeated pairs.

    pytest tests/benchmarks/test_reading.py --benchmark-enable --benchmark-columns=min,max

Each group is one input on one number of threads. `--benchmark-json` also gives each route's peak memory.
"""

from contextlib import nullcontext
from functools import lru_cache, partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import pytest
import scipy.sparse

from harness.data.profile import profile
from harness.data.reading import load_cache, read
from harness.execution import system


@lru_cache(1)
def numbers(count):
    """Ratings in no order. One in 400 repeats a pair."""
    rng = np.random.default_rng(0)
    return pa.table(
        {
            "user": rng.integers(0, count // 100, count),
            "item": rng.integers(0, 20_000, count),
            "rating": rng.integers(1, 11, count) / 2,
            "timestamp": rng.integers(900_000_000, 1_600_000_000, count),
        }
    )


def changed(table, **columns):
    return pa.table({name: columns.get(name, table[name]) for name in table.column_names})


def no_repeats(count):
    table = numbers(count)
    return table.filter(~table.to_pandas().duplicated(["user", "item"]).to_numpy())


def clicks(count):
    """A third of the rows repeat a pair."""
    table = numbers(count).drop_columns("rating")
    return changed(table, item=np.random.default_rng(1).zipf(1.1, count) % 20_000)


def long_ids(count, rows_per_user=100):
    """UUIDs and Amazon's product codes."""
    rng, table = np.random.default_rng(1), numbers(count)
    digits = np.frombuffer(rng.bytes(16 * (count // rows_per_user)).hex().encode(), "S32")
    users = pc.replace_substring_regex(
        pa.array(digits, pa.string()), "(.{8})(.{4})(.{4})(.{4})(.+)", r"\1-\2-\3-\4-\5"
    )
    items = pa.array([f"B0{code:08X}" for code in rng.integers(0, 2**32, 20_000)])
    return changed(table, user=users.take(rng.integers(0, len(users), count)), item=items.take(table["item"]))


def iso_dates(count):
    table = numbers(count)
    return changed(table, timestamp=table["timestamp"].cast(pa.timestamp("s")))


def csv(table, folder, name="ratings.csv", quoting="none"):
    with pa.output_stream(folder / name) as stream:
        pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(quoting_style=quoting))
    return folder / name


def parquet(table, folder):
    pyarrow.parquet.write_table(table, folder / "ratings.parquet")
    return folder / "ratings.parquet"


def json_lines(table, folder):
    table.to_pandas().to_json(folder / "ratings.jsonl", orient="records", lines=True)
    return folder / "ratings.jsonl"


def matrix(count, folder):
    """Like Jester: 100 items, ratings with two decimals, and a quarter of the cells empty."""
    rng = np.random.default_rng(0)
    cells = rng.integers(-1000, 1001, (100, count // 75)) / 100
    columns = {f"joke {n}": pa.array(row, mask=rng.random(len(row)) < 0.25) for n, row in enumerate(cells)}
    return csv(pa.table({"user": np.arange(cells.shape[1]), **columns}), folder)


def sparse(table):
    return scipy.sparse.csr_array((table["rating"], (table["user"], table["item"])))


#: The number of rows when timing, and how to make the input.
CASES = {
    "csv_no_repeats": (3_000_000, lambda count, folder: csv(no_repeats(count), folder)),
    "csv_clicks": (3_000_000, lambda count, folder: csv(clicks(count), folder)),
    "csv_long_ids": (3_000_000, lambda count, folder: csv(long_ids(count), folder)),
    "csv_many_ids": (2_000_000, lambda count, folder: csv(long_ids(count, 4), folder)),
    "csv_quoted": (3_000_000, lambda count, folder: csv(long_ids(count), folder, quoting="needed")),
    "csv_iso_dates": (3_000_000, lambda count, folder: csv(iso_dates(count), folder)),
    "csv_100k": (100_000, lambda count, folder: csv(numbers(count), folder)),
    "csv_1k": (1000, lambda count, folder: csv(numbers(count), folder)),
    "csv_gzip": (1_000_000, lambda count, folder: csv(numbers(count), folder, "ratings.csv.gz")),
    "json_lines": (1_000_000, lambda count, folder: json_lines(long_ids(count), folder)),
    "csv_matrix": (2_000_000, matrix),
    "parquet": (3_000_000, lambda count, folder: parquet(numbers(count), folder)),
    "parquet_long_ids": (3_000_000, lambda count, folder: parquet(long_ids(count), folder)),
    "frame": (3_000_000, lambda count, _: numbers(count).to_pandas()),
    "frame_long_ids": (3_000_000, lambda count, _: long_ids(count).to_pandas()),
    "frame_categories": (3_000_000, lambda count, _: long_ids(count).to_pandas(strings_to_categorical=True)),
    "scipy": (3_000_000, lambda count, _: sparse(numbers(count))),
    # Last, as the tests below go on to use it.
    "csv": (10_000_000, lambda count, folder: csv(numbers(count), folder)),
}


def frame_of(source, engine):
    if isinstance(source, pd.DataFrame):
        return source
    if scipy.sparse.issparse(source):
        return pd.DataFrame(dict(zip(("user", "item"), source.tocoo().coords, strict=True)))
    if source.suffix == ".parquet":
        return pd.read_parquet(source)
    if source.suffix == ".jsonl":
        # The default engine is several times slower.
        return pd.read_json(source, lines=True, engine="pyarrow")
    return pd.read_csv(source, engine=engine)


def by_pandas(source, engine):
    frame = frame_of(source, engine)
    if "item" in frame:
        return pd.factorize(frame["user"])[0], pd.factorize(frame["item"])[0], frame
    cells = frame.set_index("user").to_numpy()
    users, items = np.nonzero(~np.isnan(cells))
    return users, items, cells[users, items]


def by_us(source):
    data = read(source)
    rows = data.history or data.ratings
    return rows.users, rows.items, data


def distinct(result):
    return [np.count_nonzero(np.bincount(side)) for side in result[:2]]


@pytest.fixture(scope="module")
def made(request, tmp_path_factory):
    """Makes a case's input, and keeps the latest."""

    @lru_cache(1)
    def made(case):
        count, make = CASES[case]
        is_timed = request.config.getoption("benchmark_enable")
        source = make(count if is_timed else min(count, 5000), tmp_path_factory.mktemp("reading"))
        return source, distinct(by_pandas(source, "c"))

    return made


@pytest.fixture
def threads(request, monkeypatch):
    monkeypatch.setattr(load_cache, "SMALLEST_CACHED", np.inf)
    before = pa.cpu_count()
    pa.set_cpu_count(request.param)
    # Older versions of pandas have only one thread, and no such option.
    with (
        pd.option_context("mode.max_threads", request.param)
        if "max_threads" in dir(pd.options.mode)
        else nullcontext()
    ):
        yield request.param
    pa.set_cpu_count(before)


ROUTES = {
    "ours": by_us,
    "pandas": partial(by_pandas, engine="c"),
    "pandas_arrow": partial(by_pandas, engine="pyarrow"),
}
RUNS = [
    (case, threads, route)
    for case in CASES
    for threads in (1, 2)
    for route in ROUTES
    if case.startswith("csv") or route != "pandas_arrow"
]


@pytest.mark.parametrize(("case", "threads", "route"), RUNS, indirect=["threads"])
def test_first_load(benchmark, made, case, threads, route):
    source, counts = made(case)
    benchmark.group = f"{case}, {threads} threads"
    pa.default_memory_pool().release_unused()
    system.release_freed_memory()
    system.reset_peak_memory()
    before = system.peak_memory()
    results = []
    rounds = 2 if CASES[case][0] > 100_000 else 20
    benchmark.pedantic(lambda: results.append(ROUTES[route](source)), setup=results.clear, rounds=rounds)
    benchmark.extra_info["peak_mb"] = (system.peak_memory() - before) >> 20
    assert distinct(results[0]) == counts


def test_second_load(benchmark, made):
    source, _ = made("csv")
    first = read(source)
    assert len(benchmark(read, source).ratings) == len(first.ratings)


def test_profile(benchmark, made):
    assert len(benchmark(profile, read(made("csv")[0]))["value_counts"]) == 10
