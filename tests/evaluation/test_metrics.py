from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from sklearn import metrics as sklearn

import harness
from evaluation.scripted import Answering, constant, measured, scores_of, table, yielding
from harness.evaluation.ranking import last_queries, top_items
from samples import held_out, planted, ratings_of

RELEVANCE = ("precision", "recall", "hit_rate", "mrr", "map", "ndcg")


def fold(train, test, n_users, n_items, **catalog):
    """From rows of (user, item, value)."""
    catalog = {"scale": (1, 5)} | catalog
    return [ratings_of(*zip(*rows, strict=True), None, n_users, n_items, **catalog) for rows in (train, test)]


def falling(n_users, n_items):
    """Ranks item 0 first, then item 1, and so on."""
    return table(np.tile(-np.arange(n_items), (n_users, 1)))


def at(k, *names):
    return [f"{name}@{k}" for name in names]


def test_errors_are_those_of_clipped_predictions():
    train, test = fold([(0, 0, 3)], [(0, 1, 5), (0, 2, 2), (1, 0, 4)], 2, 3)
    found = scores_of(table([[0, 9, -7], [2, 0, 0]]), train, test, "rmse", "mae")
    assert found == pytest.approx({"rmse": np.sqrt(5 / 3), "mae": 1})


def test_without_a_declared_scale_clipping_learns_nothing_from_the_test_rows():
    train, test = fold([(0, 0, 2), (0, 1, 4)], [(1, 0, 5)], 2, 2, scale=None)
    assert scores_of(constant(5.0), train, test, "mae") == {"mae": 1}


def test_errors_match_scikit_learn():
    train, test = held_out(planted())
    scores = np.random.default_rng(0).uniform(2, 5, (150, 100))
    pair = test.values.astype(float), scores[test.users, test.items]
    expected = {"rmse": sklearn.root_mean_squared_error(*pair), "mae": sklearn.mean_absolute_error(*pair)}
    assert scores_of(table(scores), train, test, "rmse", "mae") == pytest.approx(expected)


def test_errors_at_k_take_the_highest_raw_predictions_of_each_user():
    train, test = fold([(0, 3, 3)], [(0, 0, 1), (0, 1, 4), (0, 2, 3), (1, 0, 2)], 2, 4)
    found = scores_of(table([[6, 8, 7, 0], [2, 0, 0, 0]]), train, test, "mae@2", "rmse@1", "mae@9")
    assert found == pytest.approx({"mae@2": (1 + 2 + 0) / 3, "rmse@1": np.sqrt(1 / 2), "mae@9": 7 / 4})


def test_errors_at_k_take_k_rows_when_predictions_tie():
    train, test = held_out(planted())
    tally = measured(yielding(constant(3.0)), train, test, ["mae@3"]).tallies["mae@3"]
    assert np.array_equal(tally.counts, np.minimum(test.user_counts, 3))


def labelled(labels):
    rows = np.arange(len(labels))
    return ratings_of(rows, 0 * rows, labels, feedback="labels", has_ids=False)


def test_label_metrics_match_scikit_learn():
    rng = np.random.default_rng(0)
    chances = rng.integers(1, 20, 500) / 20
    rows = labelled(rng.random(500) < chances)
    model = Answering(lambda queries: chances[queries.users])
    assert scores_of(model, rows, rows, "accuracy", "auc", "log_loss", gives="probability") == pytest.approx(
        {
            "accuracy": sklearn.accuracy_score(rows.values, chances > 0.5),
            "auc": sklearn.roc_auc_score(rows.values, chances),
            "log_loss": sklearn.log_loss(rows.values, chances),
        }
    )


def test_label_metrics_by_hand_with_certainty_and_one_class():
    rows, model = labelled([1, 0, 1, 0]), table([[1], [0.5], [0.5], [1]])
    found = scores_of(model, rows, rows, "accuracy", "auc", "log_loss", gives="probability")
    assert found == pytest.approx({"accuracy": 0.5, "auc": 0.5, "log_loss": (1 + 1 + 52) * np.log(2) / 4})
    assert scores_of(model, rows, rows.take(rows.values > 0), "auc", gives="probability") == {"auc": None}


def test_the_terms_of_auc_give_its_sampling_error():
    rng = np.random.default_rng(0)
    aucs, errors = [], []
    for _ in range(200):
        rows = labelled(rng.random(200) < 0.25)
        model = table((rows.values + rng.normal(size=200))[:, None])
        tally = measured(yielding(model, gives="score"), rows, rows, ["auc"], curves=False).tallies["auc"]
        aucs.append(tally.mean)
        errors.append(tally.sums.std() / np.sqrt(200))
    assert np.mean(errors) == pytest.approx(np.std(aucs), rel=0.15)


def test_one_relevant_item_first_among_twenty():
    train, test = fold([(0, 20, 3)], [(0, 0, 5)], 1, 21)
    found = scores_of(falling(1, 21), train, test, *at(10, *RELEVANCE))
    assert list(found.values()) == [0.1, 1, 1, 1, 1, 1]


def test_ranking_metrics_by_hand():
    # User 0 is offered 1, 2, 3, 4 and likes 2, 4 and 6. User 1 misses. User 2 likes nothing, so is left out.
    tested = [(0, 2, 5), (0, 4, 4), (0, 6, 4), (0, 1, 3), (1, 7, 5), (2, 0, 1)]
    train, test = fold([(0, 0, 1)], tested, 3, 8)
    ndcg = (1 / np.log2(3) + 1 / np.log2(5)) / (1 + 1 / np.log2(3) + 1 / 2)
    expected = np.array([2 / 4, 2 / 3, 1, 1 / 2, (1 / 2 + 2 / 4) / 3, ndcg]) / 2
    assert list(scores_of(falling(3, 8), train, test, *at(4, *RELEVANCE)).values()) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("k", "expected"),
    [
        (1, [0.347826087, 0.021465282, 0.347826087, 0.347826087, 0.021465282, 0.347826087]),
        (5, [0.382608696, 0.123544396, 0.869565217, 0.557246377, 0.081290400, 0.389016292]),
        (100, [0.143913043, 1.0, 1.0, 0.574758454, 0.450894477, 0.698454672]),
    ],
)
def test_ranking_metrics_match_what_ranx_gave(k, expected):
    # The figures are from ranx 0.3.21, given these users' unseen items, scores and relevant items.
    users, items = np.divmod(np.arange(30 * 41), 41)
    rows = ratings_of(users, items, np.ones(len(users)), feedback="implicit")
    seen = (users + 3 * items) % 7 == 0
    liked = (users**2 + items**2 + users * items) % (3 + users % 9) == 1
    model = table(((items * (users + 2) + users) % 41).reshape(30, 41))
    found = scores_of(model, rows.take(seen), rows.take(liked & ~seen), *at(k, *RELEVANCE), gives="score")
    assert list(found.values()) == pytest.approx(expected, abs=1e-9)


def test_ndcg_matches_scikit_learn_on_scores_beyond_the_scale():
    train, test = held_out(planted())
    scores = np.random.default_rng(0).uniform(10, 20, (150, 100))
    truth = np.zeros((150, 100))
    truth[test.users, test.items] = test.values >= 4
    found = scores_of(table(scores), train, test, "ndcg@7", relevance=4)
    scores[train.users, train.items] = 0
    judged = truth.any(axis=1)
    assert found["ndcg@7"] == pytest.approx(sklearn.ndcg_score(truth[judged], scores[judged], k=7))


@pytest.mark.parametrize(
    ("catalog", "values", "relevance", "relevant"),
    [
        ({}, [3, 3.5, 4, 5], None, 2),
        ({"scale": (-10, 10)}, [-9, 0, 4.9, 5], None, 1),
        ({}, [3, 3.3, 4, 5], 3.3, 3),
        ({"scale": (-10, 10)}, [-9, 0, 4.9, 5], 0, 3),
        ({"feedback": "implicit", "scale": None}, [1, 1, 2, 9], 4, 4),
        ({"feedback": "labels", "scale": None}, [0, 0, 0, 1], None, 1),
    ],
)
def test_what_counts_as_relevant(catalog, values, relevance, relevant):
    train, test = fold([(0, 4, 1)], [(0, item, value) for item, value in enumerate(values)], 1, 5, **catalog)
    found = scores_of(falling(1, 5), train, test, "precision@4", relevance=relevance)
    assert found == {"precision@4": relevant / 4}


def test_a_stray_rating_does_not_move_the_default_relevance():
    trained = [(user, 2, 1 + user % 5) for user in range(200)] + [(200, 2, 50)]
    train, test = fold(trained, [(0, 0, 3), (0, 1, 4)], 201, 3, scale=None)
    assert scores_of(falling(201, 3), train, test, "mrr") == {"mrr": 0.5}


def test_a_fold_with_nothing_relevant_is_blank():
    train, test = fold([(0, 0, 5)], [(0, 1, 1)], 1, 3)
    assert set(scores_of(falling(1, 3), train, test, *at(2, *RELEVANCE)).values()) == {None}


def test_seen_and_repeated_test_items():
    train, test = fold([(0, 0, 5)], [(0, 0, 5), (0, 2, 5), (0, 2, 4)], 1, 4)
    assert scores_of(falling(1, 4), train, test, "recall@2", "mrr@2") == {"recall@2": 1, "mrr@2": 0.5}
    found = scores_of(falling(1, 4), train, test, "recall@2", "mrr@2", exclude_seen=False)
    assert found == {"recall@2": 0.5, "mrr@2": 1}


def test_k_above_the_number_of_items():
    train, test = fold([(0, 0, 5), (1, 0, 5), (1, 1, 5), (1, 2, 5)], [(0, 2, 5), (1, 0, 5)], 2, 3)
    found = scores_of(falling(2, 3), train, test, *at(10**9, *RELEVANCE, "coverage", "novelty", "diversity"))
    assert list(found.values()) == pytest.approx([1e-9, 1, 1, 0.5, 0.5, 1 / np.log2(3), 2 / 3, 1, 0])


@pytest.mark.parametrize("liked", [1, 50])
def test_a_model_whose_scores_all_tie_earns_only_chance(liked):
    users = range(3000)
    train, test = fold([(user, 0, 3) for user in users], [(user, liked, 5) for user in users], 3000, 51)
    assert scores_of(constant(3.0), train, test, "hit_rate@10")["hit_rate@10"] == pytest.approx(
        0.2, abs=0.025
    )


@pytest.mark.parametrize("with_context", [False, True])
def test_coverage_novelty_and_diversity_by_hand(with_context):
    # Item 0 has raters 1 to 4, item 1 has rater 1, and the others have none.
    trained = [(1, 0, 3), (2, 0, 3), (3, 0, 3), (4, 0, 3), (1, 1, 3)] + [(1, 1, 4)] * with_context
    train, test = fold(trained, [(0, 4, 1), (2, 4, 1)], 5, 5)
    if with_context:
        names = {"names": harness.Ids.of(["hour"]), "groups": [0], "group_names": ("hour",)}
        train = replace(
            train, features=harness.Features(starts=range(7), columns=[0] * 6, values=range(6), **names)
        )
    found = scores_of(falling(5, 5), train, test, *at(2, "coverage", "novelty", "diversity"))
    assert list(found.values()) == pytest.approx([3 / 5, ((0 + 2) / 2 + (2 + 2) / 2) / 2, (0.5 + 1) / 2])


def test_diversity_matches_scikit_learn():
    train, test = held_out(planted(n_items=600))
    model, runtime = table(np.random.default_rng(0).random((150, 600))), harness.Runtime()
    rated = np.zeros((600, 150))
    rated[train.items, train.users] = 1
    cosines = sklearn.pairwise.cosine_similarity(rated)
    lists = top_items(model, last_queries(train), train.by_user(runtime), 600, 6, runtime)[
        test.user_counts > 0
    ]
    expected = 1 - np.mean([cosines[pair] for items in lists for pair in combinations(items, 2)])
    found = measured(yielding(model), train, test, ["diversity@6", "ndcg@9"], threads=2).metrics
    assert found["diversity@6"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("catalog", "output", "applying"),
    [
        ({}, "rating", {"rmse", "ndcg"}),
        ({}, "score", {"ndcg"}),
        ({}, "probability", {"ndcg"}),
        ({"feedback": "implicit"}, "rating", {"ndcg"}),
        ({"feedback": "labels"}, "score", {"auc", "ndcg"}),
        ({"feedback": "labels", "has_ids": False}, "rating", {"rmse", "accuracy", "auc"}),
        ({"feedback": "labels", "has_ids": False}, "probability", {"rmse", "accuracy", "auc", "log_loss"}),
    ],
)
def test_a_metric_that_does_not_apply_is_blank(catalog, output, applying):
    train, test = fold([(0, 0, 0), (1, 0, 1)], [(0, 1, 1), (1, 1, 0)], 2, 2, scale=None, **catalog)
    found = scores_of(constant(0.4), train, test, "rmse", "accuracy", "auc", "log_loss", "ndcg", gives=output)
    assert len(found) == 5
    assert {name for name, value in found.items() if value is not None} == applying


def test_a_ranking_metric_from_a_plugin():
    class RankBiasedPrecision(harness.RankingMetric):
        def per_user(self, lists):
            return 0.2 * (lists.hits * 0.8 ** (lists.ranks - 1)).sum(axis=1)

    train, test = fold([(0, 0, 3)], [(0, 2, 5), (0, 5, 5)], 1, 6)
    found = measured(yielding(falling(1, 6)), train, test, {"rbp@3": RankBiasedPrecision(k=3)})
    assert found.metrics == pytest.approx({"rbp@3": 0.2 * 0.8})
    assert found.tallies["rbp@3"].counts.tolist() == [1]


def test_a_metric_cannot_change_what_the_next_one_reads():
    class Careless(harness.Metric):
        def measure(self, outcome):
            outcome.predictions[:] -= outcome.test.values

    with pytest.raises(ValueError, match="read-only"):
        measured(yielding(constant(3.0)), *held_out(planted()), {"careless": Careless()})


@pytest.mark.parametrize("result", [np.nan, "good", np.ones(3), harness.Tally(np.ones(2), np.ones(2, int))])
def test_a_faulty_metric_is_an_error_and_not_a_number(result):
    class Faulty(harness.Metric):
        def measure(self, outcome):
            return result

    with pytest.raises(harness.ModelError, match="the metric faulty must"):
        measured(yielding(constant(3.0)), *held_out(planted()), {"faulty": Faulty()})
