"""The training loop, its clocks, learning curves and breakdowns."""

import itertools
from dataclasses import replace

import numpy as np
import pytest

import harness
from evaluation.scripted import Answering, constant, measured, metrics_named, table, yielding
from harness.evaluation import training
from harness.evaluation.procedure import fit
from harness.evaluation.scoring import predict
from harness.evaluation.settings import Procedure
from harness_plugins.svd.sgd import BiasedSVD
from samples import held_out, planted, ratings_of

TRAIN, TEST = held_out(planted())


@pytest.fixture
def spend(monkeypatch):
    """Replaces the clock with one that moves only when this is called."""
    spent = []
    monkeypatch.setattr(training.Clock, "now", lambda: float(sum(spent)))
    return spent.append


def test_each_clock_runs_only_in_its_own_step(spend):
    class Slow(harness.IterativeAlgorithm):
        step: int = 0

        def prepare(self, train, runtime):
            spend(1)

        def epochs(self, train, runtime):
            for _ in range(self.n_epochs):
                spend(10)
                yield Answering(lambda queries: spend(100) or np.full(len(queries), 3.0))
            spend(5)

    found = measured(Slow(epochs=3), TRAIN, TEST, on_epoch=lambda epoch: spend(1000))
    assert (found.prepare_seconds, found.fit_seconds, found.predict_seconds) == (1, 35, 100)
    assert [point.seconds for point in found.curve] == [10, 20, 30]
    assert found.tune_seconds is None
    tuned = measured(Slow(epochs=3), TRAIN, TEST, tune={"step": [1, 2]})
    assert (tuned.tune_seconds, tuned.fit_seconds) == (2 * 136, 35)


def test_work_put_off_until_the_first_prediction_is_still_timed(spend):
    class Lazy(harness.Algorithm):
        def epochs(self, train, runtime):
            costs = itertools.chain([50], itertools.repeat(1))
            yield Answering(lambda queries: spend(next(costs)) or np.full(len(queries), 3.0))

    assert measured(Lazy(), TRAIN, TEST).predict_seconds == 50


def test_a_plugin_gets_fresh_training_rows_and_never_an_answer():
    shown = []

    class Spy(harness.Algorithm):
        step: int = 0

        def epochs(self, train, runtime):
            assert not {"user_counts", "mean", "scale"} & set(vars(train))
            assert train.user_counts.sum() and train.mean
            yield Answering(lambda queries: shown.append(type(queries)) or np.zeros(len(queries)))

    measured(Spy(), TRAIN, TEST, ["rmse", "ndcg"], tune={"step": [1, 2]})
    predict(
        Answering(lambda queries: shown.append(type(queries)) or np.zeros(len(queries))),
        TEST,
        harness.Runtime(),
    )
    assert set(shown) == {harness.Queries}


@pytest.mark.parametrize(("safe", "one_call"), [(False, True), (True, False)])
def test_only_a_thread_safe_model_is_asked_in_parts(safe, one_call):
    sizes = []

    class Counting(Answering):
        thread_safe = safe

    rows = np.arange(100_000)
    model = Counting(lambda queries: sizes.append(len(queries)) or queries.items)
    assert np.array_equal(
        predict(model, harness.Queries(users=rows, items=rows), harness.Runtime(threads=2)), rows
    )
    assert (len(sizes) == 1) == one_call


@pytest.mark.parametrize(("tolerance", "epochs"), [(0, 6), (0.05, 4), (0.001, 5)])
def test_training_stops_once_the_loss_settles(tolerance, epochs):
    algorithm = yielding(*(constant(3.0, loss) for loss in (2, 1, 1.5, 1.47, 1.47, 1)))
    told = []
    found = measured(algorithm.model_copy(update={"tolerance": tolerance}), TRAIN, TEST, on_epoch=told.append)
    assert found.epochs == epochs
    assert told == list(range(1, epochs + 1))


@pytest.mark.parametrize(
    ("models", "cause"),
    [
        ([constant(3.0, 1), constant(3.0, np.nan), constant(3.0, 1)], "diverged in epoch 2: the loss is nan"),
        ([constant(3.0, 1), constant(3.0, 1e30)], r"diverged in epoch 2: the loss is 1e\+30"),
        ([constant(3.0), constant(np.nan), constant(np.nan)], "diverged by epoch 2: .* returned NaN"),
        ([constant(-1e40)], r"diverged by epoch 1: a prediction is as large as 1e\+40"),
        ([constant(np.inf)], "diverged by epoch 1: .* an infinity"),
        ([Answering(lambda queries: np.ones((len(queries), 1)))], rf"shape \({len(TEST)}, 1\), not"),
        ([Answering(lambda queries: 3.0)], r"shape \(\), not"),
        ([Answering(lambda queries: None)], "an array of numbers, not NoneType"),
        ([], "yielded no model"),
        ([constant(3.0), None], "must yield a harness.Model, not NoneType"),
    ],
)
def test_a_faulty_model_fails_with_its_cause(models, cause):
    with pytest.raises(harness.ModelError, match=cause):
        measured(yielding(*models), TRAIN, TEST)


def test_returning_a_model_in_place_of_yielding_it_is_explained():
    class Returning(harness.Algorithm):
        def epochs(self, train, runtime):
            return constant(3.0)

    with pytest.raises(harness.ModelError, match="must yield its models"):
        measured(Returning(), TRAIN, TEST)


def test_fit_hands_over_no_diverged_model():
    with pytest.raises(harness.ModelError, match="diverged"):
        fit(yielding(constant(np.nan)), Procedure(), {}, TRAIN, harness.Runtime(), lambda epoch: None)


def test_a_curve_has_the_loss_and_the_held_out_error_of_each_epoch():
    found = measured(
        yielding(constant(2.0, 9), constant(3.0, 8)), TRAIN, TEST, ["ndcg", "auc", "mae", "rmse"]
    )
    assert found.curve_metric == "mae"
    assert [(point.epoch, point.loss) for point in found.curve] == [(1, 9), (2, 8)]
    expected = [np.abs(TEST.values - value).mean() for value in (2, 3)]
    assert [point.held_out for point in found.curve] == pytest.approx(expected)


@pytest.mark.parametrize(("metric", "most_rows"), [("rmse", 20_000), ("ndcg", 256 * 60)])
def test_a_long_curve_scores_few_epochs_on_one_sample(metric, most_rows):
    train, test = held_out(planted(rows=50_000, n_users=1500, n_items=60), share=0.5)
    sizes = []
    model = Answering(lambda queries: sizes.append(len(queries)) or np.full(len(queries), 3.0))
    found = measured(yielding(*[model] * 500), train, test, [metric])
    scores = [point.held_out for point in found.curve if point.held_out is not None]
    assert len(found.curve) == 500 and found.curve[-1].held_out is not None
    assert 20 < len(scores) < 40 and len(set(scores)) == 1
    assert sum(size > most_rows for size in sizes) <= 2


def test_without_curves_a_model_is_asked_only_at_the_end():
    found = measured(yielding(constant(np.nan, 2), constant(3.0, 1)), TRAIN, TEST, curves=False)
    assert found.curve_metric is None
    assert [(point.loss, point.held_out) for point in found.curve] == [(2, None), (1, None)]


def test_neither_curves_nor_threads_change_a_result():
    names = ["rmse", "mae@3", "ndcg", "coverage", "novelty", "diversity"]
    found = [
        measured(BiasedSVD(factors=5, epochs=4), TRAIN, TEST, names, threads=threads, curves=curves)
        for threads, curves in [(1, True), (3, False)]
    ]
    assert (found[0].metrics, found[0].segments) == (found[1].metrics, found[1].segments)


def test_breakdowns_by_hand():
    # User 0 has three training rows and user 1 has one. Items 0 to 2 have one or two, and item 3 has none.
    rows = ratings_of(
        [0, 0, 0, 1, 1, 1, 0, 2, 2], [0, 1, 2, 0, 1, 2, 3, 0, 3], [3] * 4 + [4, 2, 5, 1, 3], scale=(1, 5)
    )
    train, test = rows.take(slice(4)), rows.take(slice(4, None))
    model = table(3 - 1e-9 * np.tile(np.arange(4), (3, 1))[:, ::-1])
    found = measured(yielding(model), train, test, ["mae", "mrr@3", "coverage"])
    assert [(part.by, part.label, part.rows, part.metrics) for part in found.segments] == [
        ("user activity", "0", 2, pytest.approx({"mae": 1})),
        ("user activity", "1–2", 2, pytest.approx({"mae": 1, "mrr@3": 1 / 3})),
        ("user activity", "3–9", 1, pytest.approx({"mae": 2, "mrr@3": 1})),
        ("item popularity", "0", 2, pytest.approx({"mae": 1})),
        ("item popularity", "1–2", 3, pytest.approx({"mae": 4 / 3})),
        ("cold or warm", "warm", 2, pytest.approx({"mae": 1})),
        ("cold or warm", "cold user", 1, pytest.approx({"mae": 2})),
        ("cold or warm", "cold item", 1, pytest.approx({"mae": 2})),
        ("cold or warm", "cold user and item", 1, pytest.approx({"mae": 0})),
    ]


@pytest.mark.parametrize("by", ["user activity", "item popularity", "cold or warm"])
def test_each_breakdown_adds_up_to_the_whole(by):
    train, test = held_out(planted(rows=1500, n_users=400, n_items=500))
    found = measured(yielding(constant(3.0)), train, test)
    parts = [part for part in found.segments if part.by == by]
    assert len(parts) > 1 and sum(part.rows for part in parts) == len(test)
    squares = sum(part.rows * part.metrics["rmse"] ** 2 for part in parts)
    assert np.sqrt(squares / len(test)) == pytest.approx(found.metrics["rmse"])


def test_a_table_without_ids_has_no_breakdowns():
    catalog = replace(TRAIN.catalog, has_ids=False)
    train, test = (replace(side, catalog=catalog) for side in (TRAIN, TEST))
    assert measured(yielding(constant(3.0)), train, test, metrics_named("rmse")).segments == []
