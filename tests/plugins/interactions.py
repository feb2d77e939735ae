"""Implicit feedback, repeated pairs and a ranking score, for the tests of models that rank."""

from dataclasses import replace

import numpy as np

import harness
from samples import planted, ratings_of, trained


def clicks(rows, n_users, n_items):
    """Distinct pairs, each met from 1 to 5 times."""
    pairs = planted(rows, n_users, n_items)
    strengths = pairs.values.round().clip(1, 5)
    return ratings_of(pairs.users, pairs.items, strengths, None, n_users, n_items, feedback="implicit")


def in_contexts(rows, at_home, at_work):
    """Each pair twice, with these values in two contexts."""
    places = harness.Features(
        starts=np.arange(2 * len(rows) + 1),
        columns=np.repeat([0, 1], len(rows)),
        values=np.ones(2 * len(rows)),
        names=harness.Ids.of(["place=home", "place=work"]),
        groups=[0, 0],
        group_names=("place",),
    )
    twice = rows.take(np.tile(np.arange(len(rows)), 2))
    return replace(twice, values=np.concatenate((at_home, at_work)), features=places)


def ndcg(algorithm, train, test):
    """nDCG@10 from a model's vectors, where every test row is relevant."""
    users = np.flatnonzero(test.user_counts)
    queries, items = trained(algorithm, train).vectors(harness.Queries(users=users, items=0 * users))
    scores, relevant = np.zeros((2, train.n_users, train.n_items))
    scores[users] = queries @ items.T
    scores[train.users, train.items] = -np.inf
    relevant[test.users, test.items] = 1
    discounts = 1 / np.log2(np.arange(2, 12))
    gains = np.take_along_axis(relevant, np.argsort(-scores)[:, :10], axis=1)[users] @ discounts
    return np.mean(gains / discounts.cumsum()[np.minimum(test.user_counts[users], 10) - 1])
