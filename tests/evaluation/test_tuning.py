"""Tuning and early stopping."""

import sys
from dataclasses import replace
from typing import Literal

import numpy as np
import pytest
from pydantic import ValidationError

import harness
from evaluation.scripted import constant, measured, metrics_named, table, yielding
from harness.evaluation import planning
from harness.evaluation.procedure import fit
from harness.evaluation.settings import Procedure, Range
from harness_plugins.als import ALS
from harness_plugins.svd.sgd import BiasedSVD
from samples import held_out, planted, ratings_of

TRAIN, TEST = held_out(planted())
# SGD that stops short of convergence does better with spare factors, and hides the rank.
CONVERGING = BiasedSVD(epochs=60, learning_rate=0.02, regularization=0.01, init_std=0.1)


class Guess(harness.Algorithm):
    """Predicts `value + steps / 10`."""

    value: float = 0
    steps: int | Literal["auto"] = 0
    limit: float = harness.parameter(99, "Above this, it diverges.", ge=0)

    def epochs(self, train, runtime):
        yield constant(self.value + self.steps / 10, loss=np.nan if self.value > self.limit else 1)


def watched(train=TRAIN, **procedure):
    """The rows of each fit."""
    fits = []

    class Watching(Guess):
        def prepare(self, train, runtime):
            fits.append(train)

    measured(Watching(), train, TEST, tune={"value": [3, 4]}, **procedure)
    return fits


def pairs(rows):
    return set(zip(rows.users.tolist(), rows.items.tolist(), strict=True))


def test_a_grid_tries_every_combination_and_keeps_the_other_parameters():
    found = measured(Guess(limit=50), TRAIN, TEST, tune={"value": [2, 3], "steps": [0, 5]})
    tried = [tuple(candidate.parameters.values()) for candidate in found.tuning.candidates]
    assert tried == [(2, 0), (2, 5), (3, 0), (3, 5)]
    assert found.tuning.chosen == {"value": 3, "steps": 5}
    assert found.parameters == {"value": 3, "steps": 5, "limit": 50}
    assert found.metrics["rmse"] == pytest.approx(np.sqrt(np.mean((TEST.values - 3.5) ** 2)))


@pytest.mark.parametrize(("metric", "used", "chosen"), [(None, "rmse", 2), ("mae", "mae", 1)])
def test_the_metric_decides(metric, used, chosen):
    # The mean is 2 and the median is 1.
    train = replace(TRAIN, values=np.where(np.arange(len(TRAIN)) % 4, 1, 5))
    found = measured(
        Guess(), train, TEST, ["auc", "rmse", "mae"], tune={"value": [1, 2, 3]}, tuning={"metric": metric}
    )
    assert (found.tuning.metric, found.tuning.chosen) == (used, {"value": chosen})


def test_a_metric_where_higher_is_better_is_raised():
    class Liking(harness.Algorithm):
        sign: int = 0

        def epochs(self, train, runtime):
            means = np.bincount(train.items, train.values) / train.item_counts
            yield table(np.tile(self.sign * means, (train.n_users, 1)))

    found = measured(Liking(), TRAIN, TEST, ["ndcg"], tune={"sign": [-1, 1, 0]}, ranking={"relevance": 4})
    assert found.tuning.chosen == {"sign": 1}


def test_candidates_share_their_rows_and_the_winner_gets_the_whole_fold():
    first, second, final = watched(tuning={"validation": 0.25})
    assert pairs(first) == pairs(second) < pairs(final) == pairs(TRAIN)
    assert len(first) == len(TRAIN) - round(len(TRAIN) / 4)


@pytest.mark.parametrize("rows_kept", [0, 10**9])
def test_cross_validation_holds_out_each_training_row_once(monkeypatch, rows_kept):
    monkeypatch.setattr(planning, "_MOST_ROWS_KEPT", rows_kept)
    *fits, _ = map(pairs, watched(tuning={"folds": 3}))
    assert fits[:3] == fits[3:]
    assert sorted(pair for rows in fits[:3] for pair in pairs(TRAIN) - rows) == sorted(pairs(TRAIN))


def test_validation_by_time_holds_out_the_latest_rows_and_steps_back():
    nearer, further, *_ = watched(by_time=True, tuning={"folds": 2})
    assert pairs(further) < pairs(nearer) < pairs(TRAIN)
    for rows in (nearer, further):
        for user in range(TRAIN.n_users):
            kept = np.sort(rows.times[rows.users == user])
            assert np.array_equal(kept, np.sort(TRAIN.times[TRAIN.users == user])[: len(kept)])


def test_validation_by_time_cuts_at_a_date_when_no_user_has_two_rows():
    rows = np.arange(100)
    first, *_ = watched(ratings_of(rows, rows, rows, rows, 150, 100), by_time=True)
    assert first.times.tolist() == list(range(90))


def test_a_failed_candidate_is_recorded_and_passed_over():
    found = measured(Guess(), TRAIN, TEST, tune={"value": [3.5, 1], "limit": [2, -1]})
    assert [candidate.score is None for candidate in found.tuning.candidates] == [True, True, False, True]
    assert found.tuning.chosen == {"value": 1, "limit": 2}
    with pytest.raises(harness.ModelError, match=r"every candidate failed.*value=3: training diverged"):
        measured(Guess(limit=0), TRAIN, TEST, tune={"value": [3, 4]})


def test_optuna_finds_the_best_of_a_range_repeatably_within_its_budget():
    tune = {"value": {"low": 0.5, "high": 8, "log": True}, "limit": [6, 7]}
    first, second = (
        measured(Guess(), TRAIN, TEST, tune=tune, tuning={"trials": 25}).tuning for _ in range(2)
    )
    assert first == second
    assert len(first.candidates) == 25
    assert first.chosen["value"] == pytest.approx(TRAIN.mean, abs=0.2)


def test_a_range_of_whole_numbers_is_fitted_once_for_each():
    found = measured(Guess(value=3), TRAIN, TEST, tune={"steps": {"low": 0, "high": 2}})
    assert sorted(candidate.parameters["steps"] for candidate in found.tuning.candidates) == [0, 1, 2]


@pytest.mark.parametrize("rank", [2, 6])
@pytest.mark.parametrize("algorithm", [ALS(), CONVERGING])
def test_tuning_finds_the_rank_of_generated_data(algorithm, rank):
    train, test = held_out(planted(rows=30_000, n_users=300, n_items=200, rank=rank))
    tune = {"factors": [1, 2, 3, 4, 6, 8, 12, 24]}
    found = measured(algorithm, train, test, tune=tune, tuning={"folds": 3})
    assert rank <= found.tuning.chosen["factors"] <= rank + 2


@pytest.mark.parametrize("metric", ["rmse", "ndcg"])
def test_scrambling_the_test_ratings_changes_no_choice(metric):
    scrambled = replace(TEST, values=10 * np.random.default_rng(0).permutation(TEST.values) - 30)
    procedure = {"tune": {"factors": [2, 16], "epochs": [3, 60]}, "early_stopping": {"patience": 2}}
    algorithm = BiasedSVD(regularization=0, learning_rate=0.03)
    first, second = (measured(algorithm, TRAIN, test, [metric], **procedure) for test in (TEST, scrambled))
    assert (first.tuning, first.epochs) == (second.tuning, second.epochs)
    assert first.epochs < 60 and first.metrics != second.metrics


@pytest.mark.parametrize(("patience", "searched", "best"), [(2, 4, 2), (3, 8, 5)])
def test_early_stopping_refits_up_to_the_best_epoch(patience, searched, best):
    guesses = [1, 3, 2, 3, 3.5, 5, 5, 5, 5]
    told = []
    algorithm, stopping = yielding(*map(constant, guesses)), {"patience": patience}
    found = measured(algorithm, TRAIN, TEST, ["mae"], on_epoch=told.append, early_stopping=stopping)
    assert told == [*range(1, searched + 1), *range(1, best + 1)]
    assert found.epochs == len(found.curve) == best
    assert found.metrics["mae"] == pytest.approx(np.abs(TEST.values - guesses[best - 1]).mean())


def test_early_stopping_saves_a_model_that_overfits():
    train, test = held_out(planted(noise=0.8))
    algorithm = BiasedSVD(factors=32, regularization=0, epochs=100, learning_rate=0.02, init_std=0.02)
    stopped, spent = (measured(algorithm, train, test, early_stopping=given) for given in ({}, None))
    assert stopped.metrics["rmse"] < spent.metrics["rmse"] - 0.1


def test_fit_gives_the_model_that_evaluate_scores():
    settings = {"tune": {"factors": [1, 3]}, "early_stopping": {}}
    found = measured(BiasedSVD(), TRAIN, TEST, ["mae"], **settings)
    fitted = fit(
        BiasedSVD(), Procedure(**settings), metrics_named("mae"), TRAIN, harness.Runtime(), lambda epoch: None
    )
    assert (fitted.algorithm.factors, fitted.epochs) == (found.parameters["factors"], found.epochs)
    errors = fitted.model.predict(TEST.queries).clip(*TRAIN.scale) - TEST.values
    assert np.abs(errors).mean() == pytest.approx(found.metrics["mae"])


@pytest.mark.parametrize(
    ("procedure", "metrics", "cause"),
    [
        ({"tune": {"valeu": [1]}}, ["rmse"], "Did you mean 'value'"),
        ({"tune": {"value": []}}, ["rmse"], "no values to try"),
        ({"tune": {"steps": {"low": 0.5, "high": 2}}}, ["rmse"], "must be whole"),
        ({"tune": {name: [*range(30)] for name in Guess.model_fields}}, ["rmse"], "27,000 combinations"),
        ({"tune": {"value": {"low": 0, "high": 2}}}, ["rmse"], r"recsys-harness\[optuna\]"),
        ({"tune": {"value": [1]}, "tuning": {"metric": "rsme"}}, ["rmse"], "Did you mean 'rmse'"),
        ({"early_stopping": {"metric": "auc"}}, ["rmse", "auc"], "auc, which does not apply"),
        ({"early_stopping": {}}, ["auc"], "no metric to choose by"),
    ],
)
def test_a_procedure_that_cannot_work_is_refused(monkeypatch, procedure, metrics, cause):
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(harness.InputError, match=cause) as raised:
        measured(Guess(), TRAIN, TEST, metrics, **procedure)
    assert planning.refusal(Guess(), Procedure(**procedure), metrics_named(*metrics), TRAIN) in str(
        raised.value
    )


def test_too_few_rows_to_validate_on_are_explained():
    with pytest.raises(harness.InputError, match="cannot take validation rows"):
        measured(Guess(), TRAIN.take(slice(3)), TEST, early_stopping={})


@pytest.mark.parametrize("ends", [{"low": 2, "high": 1}, {"low": 0, "high": 1, "log": True}])
def test_an_empty_or_unbounded_range_is_refused(ends):
    with pytest.raises(ValidationError):
        Range(**ends)
