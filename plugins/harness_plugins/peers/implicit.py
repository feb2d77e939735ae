"""implicit (Frederickson), on the CPU. Its factors are scored by the built-in kernel."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

import harness
from harness_plugins.als.implicit import Confidence
from harness_plugins.interactions import interactions, lack_of_interactions
from harness_plugins.peers.factors import padded_copy
from harness_plugins.svd.model import FactorModel


class ImplicitAdapter(harness.Algorithm):
    requires = ("implicit.cpu.als", "implicit.cpu.bpr")
    install = "recsys-harness[peers]"
    needs = ("ids",)
    output = "score"

    factors: int = harness.parameter(100, "The length k of each vector.", ge=1)
    regularization: float = harness.parameter(0.01, "The penalty λ.", ge=0)

    @abstractmethod
    def build(self, **settings: Any) -> Any: ...

    def weighted(self, train: harness.Ratings) -> harness.Ratings:
        return interactions(train)

    def refusal(self, train: harness.Ratings) -> str | None:
        return super().refusal(train) or lack_of_interactions(train)

    def prepare(self, train: harness.Ratings, runtime: harness.Runtime) -> Any:
        from scipy.sparse import csr_matrix
        from threadpoolctl import ThreadpoolController

        rows = self.weighted(train)
        matrix = csr_matrix((rows.values, (rows.users, rows.items)), (rows.n_users, rows.n_items))
        return matrix, ThreadpoolController()

    def epochs(self, train: Any, runtime: harness.Runtime) -> Iterator[FactorModel]:
        matrix, thread_pools = train
        # implicit calls BLAS from its own threads, and is far slower if BLAS starts more.
        with thread_pools.limit(limits=1, user_api="blas"):
            peer = self.build(
                factors=self.factors,
                regularization=self.regularization,
                num_threads=runtime.threads,
                random_state=runtime.seed,
            )
            peer.fit(matrix, show_progress=False)
        yield FactorModel(
            mean=0.0,
            user_biases=np.zeros(len(peer.user_factors), np.float32),
            item_biases=np.zeros(len(peer.item_factors), np.float32),
            user_factors=padded_copy(peer.user_factors),
            item_factors=padded_copy(peer.item_factors),
            factors=peer.item_factors.shape[1],
        )


class PeerALS(ImplicitAdapter):
    """score = q_i·p_u

    implicit's ALS with conjugate gradient, on the confidences that `ials` would use.
    """

    regularization: float = harness.parameter(
        20.0, "The penalty λ. implicit's own 0.01 overfits, and ranks far worse.", ge=0
    )
    n_epochs: int = harness.parameter(15, "Sweeps over the users and then the items.", ge=1)
    alpha: float = harness.parameter(1.0, "How fast the confidence grows, as in ials.", ge=0)
    confidence: Literal["log", "linear"] = harness.parameter("log", "The form of that growth, as in ials.")

    def weighted(self, train: harness.Ratings) -> harness.Ratings:
        return Confidence(self.alpha, self.confidence == "log").of(train)

    def build(self, **settings: Any) -> Any:
        from implicit.cpu.als import AlternatingLeastSquares

        return AlternatingLeastSquares(iterations=self.n_epochs, **settings)


class PeerBPR(ImplicitAdapter):
    """score = b_i + q_i·p_u

    implicit's Bayesian personalised ranking, with its own defaults. Its threads share rows without locks.
    """

    reproducible = False

    n_epochs: int = harness.parameter(100, "Passes over the training rows.", ge=1)
    learning_rate: float = harness.parameter(0.01, "The step γ.", gt=0)

    def build(self, **settings: Any) -> Any:
        from implicit.cpu.bpr import BayesianPersonalizedRanking

        return BayesianPersonalizedRanking(
            iterations=self.n_epochs, learning_rate=self.learning_rate, **settings
        )


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"implicit_als": PeerALS, "implicit_bpr": PeerBPR}
