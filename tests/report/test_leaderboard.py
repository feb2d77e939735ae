import numpy as np
import pytest

from harness import InputError, Tally
from harness.report.leaderboard import boards_of, winner
from harness.report.verdict import answer, failures, legend
from records import LAPTOP, MAE, NDCG, RMSE, board_of, dataset, folds, results, trial


def ranks(board):
    return {row.label: row.rank for row in board.standings}


def said(board):
    return " ".join(answer(board))


def test_a_score_is_the_mean_and_deviation_over_folds():
    board = board_of(
        *(trial("a", fold=n, metrics={"rmse": score}) for n, score in enumerate([0.8, 0.9, 1.0]))
    )
    score = board.standings[0].scores["rmse"]
    assert (score.mean, score.spread) == pytest.approx((0.9, 0.1))


def test_the_answer_names_the_best_and_the_fastest_that_is_as_good():
    board = board_of(*folds("crude", 1.0, 0.01), *folds("close", 0.9001, 0.5), *folds("best", 0.9, 2))
    assert ranks(board) == {"best": 1, "close": 2, "crude": 3}
    assert [row.scores["rmse"].tied for row in board.standings] == [False, True, False]
    assert "best is the most accurate" in answer(board)[0]
    assert "close is the fastest that is as good" in answer(board)[0]
    assert "close cannot be told apart from best" in said(board)


def test_a_clear_winner_is_called_one():
    assert "no other is as good" in said(board_of(*folds("a", 0.9, 9), *folds("b", 1.0, 1)))


def test_a_narrow_win_on_one_split_is_said_to_depend_on_the_seed():
    def answered(factor):
        best = trial("best")
        rmse = best.tallies["rmse"]
        worse = Tally(rmse.sums * factor**2, rmse.counts)
        other = trial("other", tallies={"rmse": worse}, metrics={"rmse": worse.mean**0.5})
        return said(board_of(best, other, metrics=[RMSE]))

    assert "no other is as good" in answered(1.001) and "another seed" in answered(1.001)
    assert "seed" not in answered(1.02)


def test_equal_scores_share_a_rank():
    twins = [one.model_copy(update={"algorithm": "twin"}) for one in folds("a")]
    assert ranks(board_of(*folds("a"), *twins, *folds("c", 1.0))) == {"a": 1, "twin": 1, "c": 3}


def test_higher_is_better_for_some_metrics():
    assert winner(results(*folds("a", ndcg=0.1), *folds("b", ndcg=0.2), metrics=[NDCG, RMSE])) == "b"


@pytest.mark.parametrize("status", ["failed", "crashed", "timeout", "out_of_memory", "interrupted", None])
def test_an_algorithm_that_lacks_a_fold_is_never_ranked(status):
    last = [trial("lucky", fold=2, status=status)] if status else []
    run = results(*folds("lucky", 0.5, 0.001, count=2), *last, *folds("steady", 0.9))
    (board,) = boards_of(run)
    assert ranks(board) == {"steady": 1, "lucky": None}
    assert not board.standings[1].scores["rmse"].best
    assert [row.label for row in board.pareto_front(RMSE)] == ["steady"]
    assert winner(run) == "steady"


@pytest.mark.parametrize("blank", [None, np.nan])
def test_a_metric_that_one_fold_left_blank_is_blank(blank):
    board = board_of(*folds("a", count=2), trial("a", fold=2, metrics={"rmse": blank}), *folds("b", 1.0))
    assert ranks(board) == {"b": 1, "a": None}


def test_algorithms_without_the_first_metric_are_ordered_by_the_next():
    rankers = [*folds("popular", None, ndcg=0.2), *folds("ials", None, ndcg=0.3)]
    board = board_of(*rankers, *folds("svd", ndcg=0.1), metrics=[RMSE, NDCG])
    assert list(ranks(board).items()) == [("svd", 1), ("ials", None), ("popular", None)]
    assert "ials leads on ndcg@10" in said(board)
    assert winner(results(*rankers, metrics=[RMSE, MAE, NDCG])) == "ials"


def test_a_metric_that_only_an_incomplete_row_has_does_not_decide():
    run = results(trial("svd", ndcg=0.4), *folds("ials", None, ndcg=0.3), metrics=[RMSE, NDCG])
    assert winner(run) == "ials"


def test_repeats_steady_the_time_and_leave_the_evidence_alone():
    once = board_of(*folds("a"), *folds("b", 0.902))
    repeats = [
        one
        for repeat, fit in enumerate([1.0, 50.0, 2.0])
        for one in folds("a", fit=fit, repeat=repeat) + folds("b", 0.902, repeat=repeat)
    ]
    thrice = board_of(*repeats)
    assert thrice.standings[0].fit_seconds == 2
    assert vars(thrice.standings[1].scores["rmse"]) == pytest.approx(vars(once.standings[1].scores["rmse"]))


def test_without_tallies_nothing_is_called_a_tie_or_a_clear_win():
    board = board_of(*folds("a", tallies={}), *folds("b", 0.9001, tallies={}))
    assert [(row.scores["rmse"].margin, row.scores["rmse"].tied) for row in board.standings] == [
        (None, False)
    ] * 2
    assert "untested" in said(board)


def test_timings_from_unlike_machines_are_not_compared():
    board = board_of(*folds("a", 0.9, 5), *folds("b", 0.9001, 1, machine=LAPTOP), *folds("c", 1.0, 2))
    assert "fastest" not in said(board)
    assert [row.label for row in board.pareto_front(RMSE)] == ["c", "a"]
    assert any(note.startswith("[B] timed on Slow CPU") for note in legend(board))


def test_folds_on_unlike_machines_count_for_accuracy_but_not_for_time():
    board = board_of(
        *folds("a", fit=1, count=2), trial("a", fit=99, fold=2, machine=LAPTOP), *folds("b", 1.0)
    )
    assert (board.standings[0].rank, board.standings[0].fit_seconds) == (1, 1)
    assert any("only the trials that ran on Fast CPU" in note for note in legend(board))


def test_hosts_of_one_kind_are_compared():
    twin = LAPTOP.model_copy(update={"host": "other"})
    board = board_of(*folds("a", 0.9, 5, machine=LAPTOP), *folds("b", 0.9001, 1, machine=twin))
    assert "b is the fastest that is as good" in said(board)


def test_the_answer_owns_up_to_cached_times_and_tuning():
    board = board_of(*folds("a", 0.9, 5, cached=True), *folds("b", 0.9001, 1, tune_seconds=30))
    assert "b fits in 1.00 s (after 30.0 s of tuning), and a in 5.00 s (cached)." in answer(board)


def test_failures_with_one_cause_are_told_once():
    broken = folds("a", status="failed", cause="it broke\nTraceback")
    stopped = folds("c", status="interrupted")
    board = board_of(
        *broken, *folds("b", count=2), trial("b", fold=2, status="timeout", cause="60 s"), *stopped
    )
    assert {failure.summary: failure.detail for failure in failures(board)} == {
        "a failed on every fold: it broke": "Traceback",
        "b timed out on fold 2: 60 s": "",
        "The run was interrupted with 3 trials unfinished.": "",
    }


def test_the_winner_comes_from_the_first_split_that_ranks_the_most():
    run = results(
        trial("a", split="only a"),
        *(trial(label, error, split="first") for label, error in [("a", 0.9), ("b", 0.8)]),
        *(trial(label, error, split="second") for label, error in [("a", 0.7), ("b", 0.8)]),
    )
    assert winner(run) == "b"


def test_each_data_set_has_its_own_winner():
    books = [trial("a", 0.9, dataset="books"), trial("b", 0.8, dataset="books")]
    run = results(trial("a", 0.8), trial("b", 0.9), *books, datasets=[dataset(), dataset("books")])
    assert (winner(run, "films"), winner(run, "books")) == ("a", "b")
    with pytest.raises(InputError, match="Name one of: films, books"):
        winner(run)
    with pytest.raises(InputError, match="Did you mean 'books'"):
        winner(run, "book")


def test_a_run_without_a_score_has_no_winner():
    with pytest.raises(InputError, match="no winner"):
        winner(results(trial("a", status="failed")))
