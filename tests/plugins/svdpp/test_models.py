"""What users of the two models can count on."""

from dataclasses import replace

import numpy as np
import pytest

import harness
from harness.data.stored import pack, unpack
from harness.evaluation.training import run_epochs
from harness_datasets.netflix_like import NetflixLike
from harness_plugins.svdpp import SVDpp, TimeSVDpp
from samples import held_out, planted, ratings_of, rmse, trained

QUICK = {"factors": 8, "epochs": 20}
ALGORITHMS = {
    "svdpp": SVDpp(**QUICK),
    "timesvdpp": TimeSVDpp(**QUICK),
    "every term": TimeSVDpp(**QUICK, day_factors=True, user_bins=5),
}
YEAR = 365 * harness.DAY

each_algorithm = pytest.mark.parametrize("algorithm", ALGORITHMS.values(), ids=ALGORITHMS)


@pytest.fixture(scope="module")
def split():
    return held_out(NetflixLike(ratings=40_000).load(harness.Runtime()).ratings)


@each_algorithm
def test_the_seed_fixes_the_result_for_any_thread_count(algorithm, split):
    train, test = split
    one, two, five = (trained(algorithm, train, threads=threads) for threads in (1, 2, 5))
    assert one.loss == two.loss == five.loss
    np.testing.assert_array_equal(one.predict(test.queries), two.predict(test.queries))
    np.testing.assert_array_equal(one.predict(test.queries), five.predict(test.queries))
    assert trained(algorithm, train, seed=1).loss != one.loss


def test_timesvdpp_with_every_term_off_is_svdpp(split):
    train, test = split
    bare = TimeSVDpp(**QUICK, item_bins=0, bias_drift=False, factor_drift=False, day_biases=False)
    np.testing.assert_array_equal(
        trained(bare, train).predict(test.queries), trained(SVDpp(**QUICK), train).predict(test.queries)
    )


@each_algorithm
def test_the_rating_scale_does_not_matter(algorithm, split):
    train, test = split
    rescaled = trained(algorithm, replace(train, values=100 * train.values - 700)).predict(test.queries)
    np.testing.assert_allclose(
        (rescaled + 700) / 100, trained(algorithm, train).predict(test.queries), atol=1e-3
    )


@each_algorithm
def test_cold_users_and_items_get_the_mean_and_the_known_bias(algorithm):
    rows = planted()
    train = ratings_of(rows.users, rows.items, rows.values, rows.times, 151, 101)
    model = trained(algorithm, train)
    everyone = harness.Queries(
        users=np.arange(151), items=np.full(151, 100), times=np.full(151, rows.times[0])
    )
    predictions = model.predict(everyone)
    assert predictions[-1] == pytest.approx(train.mean)
    user_means = np.bincount(rows.users, rows.values) / rows.user_counts
    assert np.corrcoef(predictions[:-1], user_means)[0, 1] > 0.9


@each_algorithm
@pytest.mark.parametrize("values", [[0], [0, 0, 0], [-9.95, 0.05, 0]])
def test_a_few_ratings_on_one_day(algorithm, values):
    train = ratings_of([0] * len(values), range(len(values)), values, [-5] * len(values))
    predictions = trained(algorithm, train).predict(train.queries)
    assert predictions == pytest.approx(predictions.clip(min(values), max(values)), abs=1e-3)


@pytest.mark.parametrize("regularization", ["auto", 0, 0.02])
def test_y_is_stable_when_everyone_rates_the_same_items(regularization):
    train, test = held_out(planted(60_000, 3000, 20))
    algorithm = SVDpp(factors=3, learning_rate=0.02, regularization=regularization)
    # The noise is 0.3, and biases alone leave 0.9.
    assert rmse(trained(algorithm, train), train, test) < 0.45


@each_algorithm
def test_one_wild_rating_does_not_ruin_the_rest(algorithm, split):
    train, test = split
    spoilt = replace(train, values=np.concatenate(([1000], train.values[1:])))
    assert rmse(trained(algorithm, spoilt), train, test) < train.spread


@each_algorithm
def test_a_huge_learning_rate_is_reported_as_divergence(algorithm, split):
    with pytest.raises(harness.ModelError, match="diverged in epoch 1"):
        run_epochs(algorithm.model_copy(update={"learning_rate": 10.0}), split[0], harness.Runtime(), print)


def test_data_without_times_is_refused(split):
    assert "times" in TimeSVDpp().refusal(replace(split[0], times=None))


@pytest.mark.parametrize("name", ["timesvdpp", "every term"])
@pytest.mark.parametrize("sign", [1, -1])
def test_dates_outside_the_training_range_hold_still_and_stay_close_to_svdpp(name, sign, split):
    train, test = split
    model = trained(ALGORITHMS[name], train)
    edge = train.times.max() if sign > 0 else train.times.min()
    near, far, farthest = (
        replace(test, times=np.full(len(test), time))
        for time in (edge + sign * harness.DAY, edge + sign * 10 * YEAR, sign * (2**63 - 1))
    )
    np.testing.assert_array_equal(model.predict(near.queries), model.predict(far.queries))
    np.testing.assert_array_equal(model.predict(near.queries), model.predict(farthest.queries))
    gaps = model.predict(far.queries) - trained(SVDpp(**QUICK), train).predict(test.queries)
    assert np.sqrt(np.mean(gaps**2)) < 0.25 * train.spread


def test_a_query_without_a_time_comes_after_the_training_rows(split):
    train, test = split
    model = trained(ALGORITHMS["every term"], train)
    later, undated = replace(test, times=test.times + 10 * YEAR), replace(test, times=None)
    np.testing.assert_array_equal(model.predict(undated.queries), model.predict(later.queries))


@each_algorithm
def test_vectors_rank_items_as_predict_does(algorithm, split):
    train, test = split
    model, queries = trained(algorithm, train), test.queries.take(slice(None, None, 500))
    vectors = model.vectors(queries)
    for row, scores in enumerate(vectors.queries @ vectors.items.T):
        catalogue = replace(queries.take(np.full(train.n_items, row)), items=np.arange(train.n_items))
        assert np.ptp(model.predict(catalogue) - scores) < 1e-5


@each_algorithm
def test_a_saved_model_predicts_the_same_in_any_order(algorithm, split):
    train, test = split
    model = trained(algorithm, train)
    outline, arrays = pack(model)
    restored = unpack(outline, [array.copy() for array in arrays])
    backwards = restored.predict(test.queries.take(slice(None, None, -1)))
    np.testing.assert_array_equal(backwards[::-1], model.predict(test.queries))
    assert len(restored.predict(test.queries.take(slice(0)))) == 0


@each_algorithm
@pytest.mark.parametrize(("user", "item"), [(-1, 0), (10**6, 0), (0, -1), (0, 10**6)])
def test_indexes_outside_the_model_are_refused(algorithm, user, item):
    model = trained(algorithm, planted(500))
    with pytest.raises(IndexError):
        model.predict(harness.Queries(users=[user], items=[item], times=[0]))


def test_a_damaged_table_of_days_is_refused():
    visits = trained(ALGORITHMS["timesvdpp"], planted(500)).history.visits
    with pytest.raises(ValueError, match="starts must rise"):
        replace(visits, keys=visits.keys[:-1])


@each_algorithm
def test_folded_in_users_do_nearly_as_well_as_trained_ones(algorithm):
    train, test = held_out(planted(12_000, 300, 100))
    new, asked = train.take(train.users < 40), test.take(test.users < 40)
    folded = trained(algorithm, train.take(train.users >= 40)).fold_in(new, harness.Runtime())
    assert rmse(folded, train, asked) < rmse(trained(algorithm, train), train, asked) + 0.03
