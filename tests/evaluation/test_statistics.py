import numpy as np
import pytest
from scipy import stats

from harness import Tally
from harness.evaluation.statistics import LEVEL, estimate, holm, pairwise_p_values

RUNS = 1000
#: What a test that is exactly at its level stays under, in 99 simulations of 100.
ALLOWED = stats.binom.ppf(0.99, RUNS, LEVEL) / RUNS


def paired_p_value(first, second):
    return pairwise_p_values([first, second])[0, 1]


def per_user(values):
    return estimate([[Tally(np.array(values, float), np.ones(len(values), int))]])


def simulated(rng, n_models, n_users=200, n_folds=1, handicap=0.0):
    """Each row's squared error, under models that are equally good on average but each suit some users.

    Activity is skewed, as in real data. Also returns each row's user and fold.
    """
    users = np.repeat(np.arange(n_users), np.ceil(rng.lognormal(2.2, 1, n_users)).astype(int))
    fit = rng.normal(0, 0.3, (n_models, n_users))
    errors = rng.normal(0, 0.8, len(users)) + fit[:, users] + rng.normal(0, 0.1, (n_models, len(users)))
    errors[0] += handicap
    return errors**2, users, rng.integers(n_folds, size=len(users))


def rmse_estimates(squares, users, folds):
    def tally(terms, rows):
        return Tally(*(np.bincount(users[rows], weights, users.max() + 1) for weights in (terms[rows], None)))

    return [estimate([[tally(terms, folds == f)] for f in np.unique(folds)], 0.5) for terms in squares]


def test_with_one_row_per_user_it_is_students_interval_and_paired_test():
    first, second = np.random.default_rng(0).normal(size=(2, 400))
    low, high = stats.ttest_1samp(first, 0).confidence_interval(1 - LEVEL)
    assert per_user(first).value == pytest.approx(first.mean(), abs=1e-7)
    assert per_user(first).margin() == pytest.approx((high - low) / 2, rel=0.002)
    expected = stats.ttest_rel(first, second).pvalue
    assert paired_p_value(per_user(first), per_user(second)) == pytest.approx(expected, rel=0.01)


def test_a_user_is_left_out_of_every_fold_at_once():
    squares, users, folds = simulated(np.random.default_rng(1), 1, n_users=30, n_folds=3)

    def score(kept):
        return np.mean([np.sqrt(squares[0][kept & (folds == fold)].mean()) for fold in range(3)])

    (found,) = rmse_estimates(squares, users, folds)
    assert found.value == pytest.approx(score(users >= 0))
    assert found.shifts == pytest.approx([score(users != user) - found.value for user in range(30)], abs=1e-7)


def test_repeats_add_no_evidence():
    tally = Tally(np.array([3.0, 1, 4, 1, 5]), np.array([2, 1, 3, 1, 2]))
    assert estimate([[tally] * 10]).margin() == pytest.approx(estimate([[tally]]).margin())


def test_one_user_gives_no_estimate():
    assert estimate([[Tally(np.array([9.0, 0]), np.array([500, 0]))]]) is None


def test_holm_by_hand():
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])
    assert holm([0.6, 0.9]).tolist() == [1, 1]


def test_equal_scores_tie():
    values = np.random.default_rng(2).random(1000)
    assert paired_p_value(per_user(values), per_user(values)) == 1
    assert paired_p_value(per_user(values), per_user(values * (1 + 1e-13))) == 1


def test_a_few_users_who_agree_are_no_more_than_a_few_coins():
    assert paired_p_value(per_user([1, 1, 1]), per_user([0, 0, 0])) == 0.25
    assert paired_p_value(per_user([1] * 4 + [0] * 996), per_user([0] * 1000)) == 0.125
    assert paired_p_value(per_user([1] * 30), per_user([0] * 30)) < 1e-6


def test_a_gap_that_comes_and_goes_with_the_fold_is_not_a_difference():
    noise = np.random.default_rng(3).normal(0, 0.1, (5, 1000))

    def with_gaps(gaps):
        return estimate(
            [[Tally(1 + gap + terms, np.ones(1000, int))] for gap, terms in zip(gaps, noise, strict=True)]
        )

    level = estimate([[Tally(np.ones(1000), np.ones(1000, int))]] * 5)
    assert paired_p_value(level, with_gaps([0.02] * 5)) < 0.001
    assert paired_p_value(level, with_gaps([0.1, -0.06, 0.08, -0.04, 0.02])) > LEVEL


def test_identical_repeats_do_not_turn_a_few_users_into_many():
    values = np.random.default_rng(7).random(1000)
    once, other = (Tally(sums, np.ones(1000, int)) for sums in (values, values + (np.arange(1000) < 4)))
    assert paired_p_value(estimate([[once] * 3]), estimate([[other]])) == 0.125


def test_with_many_algorithms_each_pair_is_students_paired_test():
    rng = np.random.default_rng(8)
    # Two of them are nearly the same, and far from the first.
    scores = rng.normal(0, 1, 400) + rng.normal(0, 1, (4, 400)) * [[1], [1], [1e-4], [1e-4]]
    pairs = np.triu_indices(4, 1)
    expected = holm(stats.ttest_rel(scores[pairs[0]], scores[pairs[1]], axis=1).pvalue)
    assert pairwise_p_values([*map(per_user, scores)])[pairs] == pytest.approx(expected, rel=0.02)


def lucky_fits(rng, n_folds, n_repeats, handicap=0.0):
    """Luck moves all 100 users of a fit at once, three times as far as they move its mean by themselves."""
    terms = rng.normal(0, 1, (n_folds, n_repeats, 100)) + rng.normal(handicap, 0.3, (n_folds, n_repeats, 1))
    return estimate([[Tally(sums, np.ones(100, int)) for sums in repeats] for repeats in terms])


@pytest.mark.parametrize(("n_folds", "n_repeats"), [(5, 1), (1, 3), (2, 3)])
def test_luck_that_folds_or_repeats_reveal_is_no_difference(n_folds, n_repeats):
    rng = np.random.default_rng(9)

    def share_called_different(handicap, runs):
        pairs = ([lucky_fits(rng, n_folds, n_repeats, gap) for gap in (0, handicap)] for _ in range(runs))
        return np.mean([paired_p_value(*pair) < LEVEL for pair in pairs])

    # A variance from so few fits is itself uncertain, which leaves the test above its level.
    assert share_called_different(0, RUNS) < 1.8 * LEVEL
    assert share_called_different(1.5, 100) > 0.8


@pytest.mark.parametrize(("n_folds", "n_repeats"), [(2, 1), (1, 2)])
def test_two_fits_are_enough_to_tell_a_huge_gap_among_many_algorithms(n_folds, n_repeats):
    rng = np.random.default_rng(10)
    estimates = [lucky_fits(rng, n_folds, n_repeats, 0 if number else -15) for number in range(12)]
    assert pairwise_p_values(estimates)[0, 1:].max() < LEVEL


@pytest.mark.parametrize(("n_users", "n_folds"), [(15, 1), (200, 1), (200, 5)])
def test_equally_good_models_are_called_different_no_more_often_than_the_level(n_users, n_folds):
    rng = np.random.default_rng(n_users + n_folds)
    by_user = by_row = 0
    for _ in range(RUNS):
        squares, users, folds = simulated(rng, 2, n_users, n_folds)
        by_user += paired_p_value(*rmse_estimates(squares, users, folds)) < LEVEL
        gaps = squares[0] - squares[1]
        by_row += abs(gaps.mean()) > 1.96 * gaps.std() / np.sqrt(len(gaps))
    assert by_user / RUNS <= ALLOWED
    # The simulation is hard enough to fool a test that takes rows as independent.
    assert by_row / RUNS > 3 * LEVEL


def test_the_luckiest_of_many_equal_models_is_not_set_apart():
    rng = np.random.default_rng(4)
    false_alarms = 0
    for _ in range(RUNS):
        estimates = sorted(rmse_estimates(*simulated(rng, 8)), key=lambda found: found.value)
        false_alarms += pairwise_p_values(estimates)[0].min() < LEVEL
    assert false_alarms / RUNS <= ALLOWED


def test_a_worse_model_is_found_nearly_as_often_as_if_the_variance_were_known():
    rng = np.random.default_rng(5)
    pairs = [rmse_estimates(*simulated(rng, 2, 200, 5, handicap=0.3)) for _ in range(300)]
    gaps = np.array([worse.value - better.value for worse, better in pairs])
    ideal = np.mean(gaps > 1.96 * gaps.std())
    assert np.mean([paired_p_value(*pair) < LEVEL for pair in pairs]) > 0.8 * ideal > 0.5


def test_intervals_hold_the_true_score_as_often_as_they_say():
    rng = np.random.default_rng(6)
    truth = np.sqrt(0.8**2 + 0.3**2 + 0.1**2)
    estimates = [rmse_estimates(*simulated(rng, 1, n_folds=5))[0] for _ in range(RUNS)]
    misses = np.mean([abs(found.value - truth) > found.margin() for found in estimates])
    assert LEVEL / 4 < misses <= ALLOWED
