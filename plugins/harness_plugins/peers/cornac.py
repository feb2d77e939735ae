"""Cornac (Salah, Truong and Lauw 2020)."""

from collections.abc import Iterator
from typing import Any

import numpy as np

import harness
from harness_plugins.peers.factors import padded_copy
from harness_plugins.svd.model import FactorModel


class CornacMF(harness.Algorithm):
    """r̂ = μ + b_u + b_i + q_i·p_u

    Cornac's MF, with its own defaults. It gets no seed, since a seed would drop it to one thread. Its
    factors start with a standard deviation of 0.01, and are scored by the built-in kernel.
    """

    requires = ("cornac",)
    install = "recsys-harness[peers]"
    reproducible = False

    factors: int = harness.parameter(10, "The length k of each vector.", ge=1)
    n_epochs: int = harness.parameter(20, "Passes over the training rows.", ge=1)
    learning_rate: float = harness.parameter(0.01, "The step γ.", gt=0)
    regularization: float = harness.parameter(0.02, "The penalty λ.", ge=0)

    def prepare(self, train: harness.Ratings, runtime: harness.Runtime) -> Any:
        from cornac.data import Dataset

        numbering = ({number: number for number in range(count)} for count in (train.n_users, train.n_items))
        rows = train.users.astype(np.int64), train.items.astype(np.int64), train.values.astype(np.float64)
        return Dataset(train.n_users, train.n_items, *numbering, rows), train.user_counts, train.item_counts

    def epochs(self, train: Any, runtime: harness.Runtime) -> Iterator[FactorModel]:
        from cornac.models import MF

        dataset, user_counts, item_counts = train
        peer = MF(
            k=self.factors,
            max_iter=self.n_epochs,
            learning_rate=self.learning_rate,
            lambda_reg=self.regularization,
        )
        peer.num_threads = runtime.threads
        peer.fit(dataset)
        yield FactorModel(
            mean=float(peer.global_mean),
            user_biases=peer.u_biases,
            item_biases=peer.i_biases,
            user_factors=padded_copy(peer.u_factors, user_counts > 0),
            item_factors=padded_copy(peer.i_factors, item_counts > 0),
            factors=self.factors,
        )


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"cornac_mf": CornacMF}
