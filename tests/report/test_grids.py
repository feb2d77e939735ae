import pytest

from harness.report import grids
from harness.results.records import Candidate, Segment, TuningRecord
from records import RMSE, board_of, folds, trial, tuned


def swept(family, score, **values):
    label = f"{family} {values}"
    return trial(label, metrics={"rmse": score}, swept=values, swept_from=family)


def texts(columns):
    return {column.heading: [cell.text for cell in column.cells] for column in columns}


def test_a_sweep_has_a_row_per_entry_and_a_column_per_value():
    board = board_of(
        swept("svd", 0.90, factors=100),
        swept("svd", 0.92, factors=20),
        swept("svdpp", 0.91, factors=20),
        trial("svdpp 100", status="failed", swept={"factors": 100}, swept_from="svdpp"),
    )
    (sweep,) = grids.sweeps(board)
    assert list(texts(sweep.columns()).items()) == [
        ("algorithm", ["svd", "svdpp"]),
        ("20", ["0.9200", "0.9100"]),
        ("100", ["0.9000", "–"]),
    ]


def test_a_sweep_of_two_parameters_runs_along_the_one_with_more_values():
    rows = [swept("svd", 1 - k / 1000 + bias, bias=bias, k=k) for bias in (0, 1) for k in (10, 20, 30)]
    (sweep,) = grids.sweeps(board_of(*rows))
    assert (sweep.by, [series.name for series in sweep.series]) == ("k", ["svd (bias=0)", "svd (bias=1)"])


def searched(fold, chosen, *candidates):
    tried = [Candidate(parameters={"k": k, "rate": rate}, score=score) for k, rate, score in candidates]
    return trial("a", fold=fold, tuning=TuningRecord(metric="rmse", candidates=tried, chosen=chosen))


def test_tuning_shows_each_value_at_its_best_averaged_over_folds():
    board = board_of(
        searched(0, {"k": 5, "rate": 1}, (5, 1, 0.7), (5, 2, 0.9), (9, 1, None), (9, 2, 0.8)),
        searched(1, {"k": 9, "rate": 2}, (5, 1, 0.9), (5, 2, 0.8), (9, 1, 0.9), (9, 2, 0.6)),
    )
    (series,) = grids.tunings(board, [RMSE])[0].series
    assert {k: score for k, (score, _) in series.points.items()} == pytest.approx({"5": 0.75, "9": 0.7})
    assert series.chosen == {"5", "9"}
    assert texts(grids.choice_columns(board))["chosen"] == ["k=5, rate=1 (1 fold); k=9, rate=2 (1 fold)"]


def test_a_search_that_differs_by_fold_shows_the_first_fold():
    board = board_of(
        searched(0, {"k": 5}, (5, 1, 0.7), (9, 1, 0.8)), searched(1, {"k": 6}, (6, 1, 0.1), (9, 1, 0.2))
    )
    (series,) = grids.tunings(board, [RMSE])[0].series
    assert (series.points, series.chosen) == ({"5": (0.7, "a"), "9": (0.8, "a")}, {"5"})


def test_a_choice_at_the_edge_of_the_grid_is_pointed_out():
    board = board_of(*folds("edge", 0.8, **tuned(0.8, chosen=100)), *folds("inside", **tuned(0.9)))
    edge, inside = grids.choice_columns(board)[1].cells
    assert ("factors may lie beyond" in edge.aside, inside.aside) == (True, "")


def test_a_breakdown_pools_squared_errors_and_orders_bands_by_size():
    def segments(*bands):
        return [Segment(by="user activity", label=at, rows=n, metrics={"rmse": e}) for at, n, e in bands]

    board = board_of(
        trial("a", fold=0, segments=segments(("1,000–2,999", 30, 1.0))),
        trial("a", fold=1, segments=segments(("3–9", 5, 2.0), ("1,000–2,999", 10, 3.0))),
    )
    (grid,) = grids.breakdowns(board)
    assert grid.values == ["3–9", "1,000–2,999"]
    assert grid.series[0].points["1,000–2,999"][0] == pytest.approx(3**0.5)
