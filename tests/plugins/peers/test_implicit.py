import numpy as np
import pytest

import harness
from harness_plugins.als.implicit import ImplicitALS
from harness_plugins.peers.implicit import PeerALS, PeerBPR
from plugins.interactions import clicks
from samples import trained

pytest.importorskip("implicit")

CLICKS = clicks(3000, n_users=150, n_items=60)


def test_equal_settings_give_the_scores_of_ials():
    settings = {"factors": 32, "epochs": 150, "regularization": 22, "alpha": 2}
    ours, theirs = (trained(kind(**settings), CLICKS) for kind in (ImplicitALS, PeerALS))
    np.testing.assert_allclose(theirs.predict(CLICKS.queries), ours.predict(CLICKS.queries), atol=0.02)


def test_a_seed_fixes_als_on_any_number_of_threads():
    one, two = (trained(PeerALS(factors=8), CLICKS, threads=threads) for threads in (1, 2))
    np.testing.assert_array_equal(one.predict(CLICKS.queries), two.predict(CLICKS.queries))


@pytest.mark.filterwarnings("ignore:OpenBLAS is configured")
@pytest.mark.parametrize("kind", [PeerALS, PeerBPR])
def test_vectors_rank_as_the_library_recommends(kind):
    algorithm = kind(factors=8, epochs=10, regularization=0.01)
    matrix, _ = algorithm.prepare(CLICKS, harness.Runtime())
    peer = algorithm.build(factors=8, regularization=0.01, num_threads=1, random_state=0)
    peer.fit(matrix, show_progress=False)
    users = np.arange(20)
    expected, _ = peer.recommend(users, matrix[users], N=5, filter_already_liked_items=False)
    queries, items = trained(algorithm, CLICKS).vectors(harness.Queries(users=users, items=0 * users))
    np.testing.assert_array_equal(np.argsort(-queries @ items.T)[:, :5], expected)
