"""cmfrec (Cortes 2018)."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

import harness
from harness_plugins.auto import PositiveOrAuto
from harness_plugins.peers.factors import padded_copy
from harness_plugins.svd.model import FactorModel


class CmfrecALS(harness.Algorithm):
    """r̂ = μ + b_u + b_i + q_i·p_u

    cmfrec's CMF at its fastest: float32, no closing Cholesky sweep, nothing precomputed for new users.
    Each setting means what it does for `als`, and the factors are scored by the built-in kernel.
    """

    requires = ("cmfrec", "scipy.sparse")
    install = "recsys-harness[peers]"

    factors: int = harness.parameter(40, "The length k of each vector.", ge=1)
    n_epochs: int = harness.parameter(10, "Sweeps over the users and the items.", ge=1)
    regularization: PositiveOrAuto = harness.parameter(
        "auto", "The penalty λ. auto is cmfrec's own default, a plain 10."
    )
    penalty: Literal["count", "plain"] = harness.parameter(
        "count", "Whether a number for λ is multiplied by each user's or item's count of ratings."
    )
    biases: bool = harness.parameter(True, "Learn b_u and b_i.")
    solver: Literal["cg", "exact"] = harness.parameter("cg", "Conjugate gradient, or Cholesky.")
    cg_steps: int = harness.parameter(3, "Conjugate-gradient steps for each row in a sweep.", ge=1)

    def prepare(self, train: harness.Ratings, runtime: harness.Runtime) -> Any:
        from scipy.sparse import coo_array

        shape = train.n_users, train.n_items
        matrix = coo_array((train.values, (train.users, train.items)), shape, copy=True)
        return matrix, train.user_counts, train.item_counts

    def epochs(self, train: Any, runtime: harness.Runtime) -> Iterator[FactorModel]:
        from cmfrec import CMF

        matrix, user_counts, item_counts = train
        penalty = {"lambda_": self.regularization, "scale_lam": self.penalty == "count"}
        peer = CMF(
            k=self.factors,
            niter=self.n_epochs,
            user_bias=self.biases,
            item_bias=self.biases,
            use_cg=self.solver == "cg",
            max_cg_steps=self.cg_steps,
            finalize_chol=False,
            precompute_for_predictions=False,
            handle_interrupt=False,
            random_state=runtime.seed % 2**31,
            nthreads=runtime.threads,
            **({} if self.regularization == "auto" else penalty),
        ).fit(matrix)
        user_biases, item_biases = (
            np.where(counts > 0, biases if self.biases else 0, 0).astype(np.float32)
            for counts, biases in ((user_counts, peer.user_bias_), (item_counts, peer.item_bias_))
        )
        yield FactorModel(
            mean=float(peer.glob_mean_),
            user_biases=user_biases,
            item_biases=item_biases,
            user_factors=padded_copy(peer.A_, user_counts > 0),
            item_factors=padded_copy(peer.B_, item_counts > 0),
            factors=self.factors,
        )


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"cmfrec_als": CmfrecALS}
