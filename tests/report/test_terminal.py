import io
import re

import pytest
from rich.cells import cell_len
from rich.console import Console

from harness.report.terminal import print_leaderboard
from harness.results.records import MetricRecord
from records import LAPTOP, dataset, folds, full_study, hostile_study, results, trial


def printed(run, width=80, terminal=False):
    console = Console(file=io.StringIO(), width=width, force_terminal=terminal, color_system=None)
    print_leaderboard(run, console)
    return console.file.getvalue()


def row(text, label):
    return re.search(rf"^\S+ +{label} .*", text, re.MULTILINE)[0].split()


def test_a_row_gives_the_score_its_spread_and_the_costs():
    ours = [trial("ours", fit=0.05, fold=n, metrics={"rmse": score}) for n, score in enumerate([0.8, 0.9, 1])]
    text = printed(results(*ours, *folds("peer", 1.1, 2.0)), width=120)
    assert " ".join(row(text, "ours")) == "1 ours *0.9000 ± 0.1000 – 50 ms 1.0× 4.0 ms 120 MB"
    assert "40×" in row(text, "peer")


def test_ties_are_marked_without_colour():
    text = printed(results(*folds("a"), *folds("b", 0.9001), *folds("c", 1.0)))
    assert [row(text, label)[2][0] for label in "abc"] == ["*", "≈", "1"]


@pytest.mark.parametrize("width", [50, 80, 200])
def test_many_metrics_fit_the_width_with_every_digit(width):
    metrics = [MetricRecord(name=f"precision@{k}", higher_is_better=True) for k in range(1, 15)]
    scores = {metric.name: 0.1001 + number / 100 for number, metric in enumerate(metrics)}
    run = results(*folds("a" * 60, metrics=scores), *folds("b", metrics=scores), metrics=metrics)
    text = printed(run, width, terminal=True)
    assert max(map(cell_len, text.splitlines())) <= width
    assert all(f"{score:.4f} ± 0.0000" in text for score in scores.values())
    assert "…" not in text


def test_two_metrics_and_the_costs_share_one_table_at_80_columns():
    text = printed(results(*folds("surprise_svd", fit=2.0), *folds("baseline", 1.0, 0.01)))
    assert text.count("algorithm") == 1
    assert "200×" in row(text, "surprise_svd")


def test_cached_times_and_other_machines_are_marked():
    run = results(*folds("a", cached=True), *folds("b", 1.0, 3), *folds("c", 1.1, 0.1, machine=LAPTOP))
    text = printed(run, width=140)
    assert "1.00 s † 1.0×" in " ".join(row(text, "a"))
    assert "†" not in row(text, "b")
    assert "100 ms [B] –" in " ".join(row(text, "c"))


def test_a_failure_gives_its_cause_and_its_traceback_once():
    cause = "ZeroDivisionError: division by zero\nFile plugin.py, line 7"
    broken = [trial("a", status="failed", cause=cause, split=split) for split in ("first", "second")]
    text = printed(results(*broken))
    assert text.count("a failed: ZeroDivisionError: division by zero") == 2
    assert text.count("plugin.py, line 7") == 1
    assert "nothing to rank" in text


def test_labels_are_neither_markup_nor_control_codes():
    text = printed(hostile_study(), width=300)
    assert "[bold]100%" in text
    assert "用户模型" in text
    assert "\x1b" not in text


def test_only_synthetic_data_is_called_synthetic():
    assert printed(full_study(2, datasets=[dataset(synthetic=True)])).count("films (synthetic)") == 2
    assert "synthetic" not in printed(full_study(2))


def test_trials_that_never_started_do_not_count_as_empty_folds():
    unstarted = [trial("late", fold=n, status="failed", train_rows=0, test_rows=0) for n in (0, 1)]
    assert "2 folds of 80,000 training and 20,000 test rows" in printed(results(*unstarted, trial("early")))
    assert "no trial started" in printed(results(*unstarted))
