"""Inputs that break tools of this kind, put to every built-in algorithm."""

import ast
import platform
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import harness
from evaluation.scripted import constant, measured, scores_of, yielding
from harness.data.mapped import read_mapped, write_mapped
from harness.evaluation.folds import cold_share, folds_of
from harness.evaluation.splits import Holdout
from harness.plugin.registry import Registry
from samples import held_out, planted, ratings_of

BUILT_IN = {
    entry.name: entry.cls
    for entry in Registry().all(harness.Algorithm)
    if entry.origin.package == "recsys-harness" and ".peers." not in entry.cls.__module__
}
TRAIN, TEST = held_out(planted())
METRICS = ["rmse", "mae@3", "ndcg", "diversity"]


def quick(name):
    given = {"factors": 4, "n_epochs": 3}
    return BUILT_IN[name](
        **{key: value for key, value in given.items() if key in BUILT_IN[name].model_fields}
    )


def peak_megabytes(work):
    """Of Python's and NumPy's allocations."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1] / 2**20
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("curves", [True, False])
@pytest.mark.parametrize(
    "name", [name for name, cls in BUILT_IN.items() if "learning_rate" in cls.model_fields]
)
def test_a_learning_rate_of_10_diverges_and_says_when(name, curves):
    with pytest.raises(harness.ModelError, match=r"diverged (in|by) epoch \d+.*lower learning_rate"):
        measured(BUILT_IN[name](learning_rate=10), TRAIN, TEST, curves=curves)


@pytest.mark.parametrize("name", ["fm", "bayesian_fm"])
def test_a_feature_near_a_million_works_with_the_defaults(name):
    rows = planted()
    effect = np.random.default_rng(1).normal(size=len(rows))
    price = harness.Features(
        starts=np.arange(len(rows) + 1),
        columns=np.zeros(len(rows)),
        values=1e6 + 1e4 * effect,
        names=harness.Ids.of(["price"]),
        groups=[0],
        group_names=("price",),
    )
    train, test = held_out(replace(rows, values=rows.values + 2 * effect, features=price))
    # Without the feature the error would be over 2.
    assert measured(BUILT_IN[name](), train, test, curves=False).metrics["rmse"] < 1


@pytest.mark.parametrize("name", BUILT_IN)
def test_only_unseen_users_and_items(name):
    rows = planted()
    train, test = (
        rows.take(((rows.users < 100) == old) & ((rows.items < 70) == old)) for old in (True, False)
    )
    found = measured(BUILT_IN[name](), train, test, METRICS, curves=False)
    assert cold_share(train, test) == 1
    assert 0 <= found.metrics["ndcg"] <= 1
    if BUILT_IN[name].output == "rating":
        assert found.metrics["rmse"] == pytest.approx(
            np.sqrt(np.mean((test.values - train.mean) ** 2)), abs=0.1
        )


def test_timesvdpp_stays_close_to_svdpp_years_after_the_training_dates():
    later = replace(TEST, times=TEST.times + 20 * 365 * harness.DAY)
    timed, plain = (
        measured(BUILT_IN[name](), TRAIN, later).metrics["rmse"] for name in ("timesvdpp", "svdpp")
    )
    assert timed < 1.1 * plain


def test_a_file_of_ones_gets_rankings_and_no_rmse(tmp_path):
    path = tmp_path / "ones.csv"
    np.savetxt(
        path,
        np.c_[TRAIN.users, TRAIN.items, np.ones(len(TRAIN))],
        "%d",
        ",",
        header="user,item,rating",
        comments="",
    )
    [(train, test)] = folds_of(Holdout(), harness.Data(harness.load(path)), harness.Runtime())
    found = measured(quick("popular"), train, test, ["ndcg"]).metrics
    assert train.catalog.feedback == "implicit" and found["ndcg"] > 0
    assert scores_of(constant(1.0), train, test, "rmse") == {"rmse": None}


def test_ones_that_a_plugin_calls_ratings_get_no_rmse_either():
    train, test = (replace(side, values=np.ones(len(side))) for side in (TRAIN, TEST))
    assert measured(yielding(constant(7.0)), train, test).metrics == {"rmse": None}


def test_top_10_for_20_000_users_and_items_needs_little_memory():
    train, test = held_out(planted(60_000, 20_000, 20_000))
    # A float32 score for every pair would take 1,500 MB.
    assert peak_megabytes(lambda: measured(quick("biased_svd"), train, test, METRICS)) < 100


def test_ranking_by_predict_alone_needs_little_memory():
    train, test = held_out(planted(5000, 1000, 20_000))
    assert peak_megabytes(lambda: scores_of(constant(3.0), train, test, "ndcg")) < 50


def test_user_knn_for_150_000_users_needs_little_memory():
    train, test = held_out(planted(400_000, 150_000, 20_000))
    assert peak_megabytes(lambda: measured(BUILT_IN["knn"](by="user"), train, test)) < 1000


@pytest.mark.parametrize("name", BUILT_IN)
def test_memory_mapped_rows_give_the_same_scores(name, tmp_path):
    write_mapped((TRAIN, TEST), tmp_path)
    mapped = measured(quick(name), *read_mapped(tmp_path), METRICS, early_stopping={}, by_time=True)
    assert (
        mapped.metrics == measured(quick(name), TRAIN, TEST, METRICS, early_stopping={}, by_time=True).metrics
    )


@pytest.fixture(scope="module")
def far_corner():
    """The usual rows, as the last users and items of 70,000 × 70,000."""
    rows = planted()
    moved = rows.users + (70_000 - rows.n_users), rows.items + (70_000 - rows.n_items)
    return held_out(ratings_of(*moved, rows.values, rows.times))


@pytest.mark.parametrize("name", BUILT_IN)
def test_more_than_2_to_the_32_pairs(name, far_corner):
    found, usual = (
        measured(quick(name), *fold, METRICS, curves=False) for fold in (far_corner, (TRAIN, TEST))
    )
    assert found.metrics["rmse"] == pytest.approx(usual.metrics["rmse"], abs=0.1)
    assert 0 <= found.metrics["ndcg"] <= 1


def every_score():
    return {name: measured(quick(name), TRAIN, TEST, METRICS, curves=False).metrics for name in BUILT_IN}


@pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"), reason="needs QEMU")
def test_this_build_gives_the_same_bits_without_avx_512_and_without_avx2(monkeypatch):
    # A setting that forces one of BLAS's instruction sets would not suit the emulated CPUs.
    monkeypatch.delenv("OPENBLAS_CORETYPE", raising=False)
    script = "from evaluation.test_hard_cases import every_score; print(every_score())"

    def emulated(cpu):
        command = ["qemu-x86_64", "-cpu", cpu, sys.executable, "-c", script]
        return subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)

    expected = every_score()
    with ThreadPoolExecutor() as pool:
        for result in pool.map(emulated, ["Haswell", "Nehalem"]):
            assert result.returncode == 0, result.stderr
            assert ast.literal_eval(result.stdout) == expected
