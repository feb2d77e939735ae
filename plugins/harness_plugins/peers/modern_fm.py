"""modern-fm, a factorization machine in Rust. Taking a step for each row, it trains on one thread."""

from typing import Any, Literal

import harness
from harness_plugins.peers.sklearn import EstimatorAdapter


class ModernFM(EstimatorAdapter):
    """ŷ = w₀ + Σ w_j·x_j + Σ_{j<l} ⟨v_j, v_l⟩·x_j·x_l

    modern-fm's regressor, or its classifier for labels. The defaults are plain SGD, to compare with `fm`.
    """

    requires = ("modern_fm", *EstimatorAdapter.requires)

    factors: int = harness.parameter(16, "The length k of each vector.", ge=1)
    n_epochs: int = harness.parameter(20, "Passes over the training rows.", ge=1)
    learning_rate: float = harness.parameter(0.01, "The step γ.", gt=0)
    regularization: float = harness.parameter(0.05, "The penalty λ, on weights and factors.", ge=0)
    init_std: float = harness.parameter(0.1, "The standard deviation of the starting factors.", ge=0)
    optimizer: Literal["sgd", "adagrad", "adam", "ftrl"] = harness.parameter("sgd", "How steps are taken.")

    def build(self, train: harness.Ratings, runtime: harness.Runtime) -> Any:
        import modern_fm

        cls = modern_fm.FMClassifier if train.catalog.feedback == "labels" else modern_fm.FMRegressor
        return cls(
            n_factors=self.factors,
            max_iter=self.n_epochs,
            learning_rate=self.learning_rate,
            l2_linear=self.regularization,
            l2_factors=self.regularization,
            init_scale=self.init_std,
            optimizer=self.optimizer,
            n_jobs=runtime.threads,
            random_state=runtime.seed,
        )


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"modern_fm": ModernFM}
