import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pytest

from harness.data.profile import profile
from harness.data.reading import load_cache, read

SIZES = {"small": 100_000, "large": 10_000_000}


@pytest.fixture(scope="module", params=SIZES)
def file(request, tmp_path_factory):
    """Ratings in no order, with a few repeated pairs."""
    count = SIZES[request.param]
    if request.param == "large" and not request.config.getoption("benchmark_enable"):
        pytest.skip("only for timing")
    rng = np.random.default_rng(0)
    columns = {
        "user": rng.integers(0, count // 100, count),
        "item": rng.integers(0, 20_000, count),
        "rating": rng.integers(1, 11, count) / 2,
        "timestamp": rng.integers(900_000_000, 1_600_000_000, count),
    }
    path = tmp_path_factory.mktemp("reading") / "ratings.csv"
    pyarrow.csv.write_csv(pa.table(columns), path)
    return path


def test_first_load(benchmark, file, monkeypatch):
    monkeypatch.setattr(load_cache, "SMALLEST_CACHED", np.inf)
    assert benchmark(read, file).ratings.mean == pytest.approx(2.75, abs=0.02)


def test_first_load_by_pandas(benchmark, file):
    def load():
        frame = pd.read_csv(file)
        return frame["rating"], pd.factorize(frame["user"]), pd.factorize(frame["item"])

    assert benchmark(load)[0].mean() == pytest.approx(2.75, abs=0.02)


def test_second_load(benchmark, file):
    first = read(file)
    assert len(benchmark(read, file).ratings) == len(first.ratings)


def test_profile(benchmark, file):
    assert len(benchmark(profile, read(file))["value_counts"]) == 10
