"""Surprise (Hug 2020). It trains on one thread."""

from abc import abstractmethod
from collections import defaultdict
from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import harness


class SurpriseModel(harness.Model):
    def __init__(self, fitted: Any) -> None:
        self.fitted = fitted

    def predict(self, queries: harness.Queries) -> NDArray[np.float64]:
        pairs = zip(queries.users.tolist(), queries.items.tolist(), strict=True)
        return np.array([self.fitted.predict(user, item, clip=False).est for user, item in pairs], np.float64)


class SurpriseAdapter(harness.Algorithm):
    requires = ("surprise",)
    install = "recsys-harness[peers]"

    @abstractmethod
    def build(self, surprise: Any, seed: int) -> Any: ...

    def prepare(self, train: harness.Ratings, runtime: harness.Runtime) -> Any:
        from surprise import Trainset

        # Surprise knows a user or an item only if it has ratings, so it gets a numbering of its own.
        users, inner_users = np.unique(train.users, return_inverse=True)
        items, inner_items = np.unique(train.items, return_inverse=True)
        by_user, by_item = defaultdict(list), defaultdict(list)
        for user, item, value in zip(
            inner_users.tolist(), inner_items.tolist(), train.values.tolist(), strict=True
        ):
            by_user[user].append((item, value))
            by_item[item].append((user, value))
        numbering = ({outer: inner for inner, outer in enumerate(known.tolist())} for known in (users, items))
        return Trainset(by_user, by_item, len(users), len(items), len(train), train.scale, *numbering)

    def epochs(self, train: Any, runtime: harness.Runtime) -> Iterator[SurpriseModel]:
        import surprise

        seed = runtime.seed % 2**32
        # Classes that are given no `random_state` draw from NumPy's global generator.
        np.random.seed(seed)  # noqa: NPY002
        yield SurpriseModel(self.build(surprise, seed).fit(train))


class SurpriseSVD(SurpriseAdapter):
    """r̂ = μ + b_u + b_i + q_i·p_u

    Surprise's SVD, with its own defaults.
    """

    factors: int = harness.parameter(100, "The length k of each vector.", ge=1)
    n_epochs: int = harness.parameter(20, "Passes over the training rows.", ge=1)
    learning_rate: float = harness.parameter(0.005, "The step γ.", gt=0)
    regularization: float = harness.parameter(0.02, "The penalty λ.", ge=0)
    init_std: float = harness.parameter(0.1, "The standard deviation of the starting factors.", ge=0)

    def _settings(self, seed: int) -> dict[str, Any]:
        return {
            "n_factors": self.factors,
            "n_epochs": self.n_epochs,
            "lr_all": self.learning_rate,
            "reg_all": self.regularization,
            "init_std_dev": self.init_std,
            "random_state": seed,
        }

    def build(self, surprise: Any, seed: int) -> Any:
        return surprise.SVD(**self._settings(seed))


class SurpriseSVDpp(SurpriseSVD):
    """r̂ = μ + b_u + b_i + q_i·(p_u + z_u)

    Surprise's SVD++, with its own defaults and its cache on.
    """

    factors: int = harness.parameter(20, "The length k of each vector.", ge=1)
    learning_rate: float = harness.parameter(0.007, "The step γ.", gt=0)

    def build(self, surprise: Any, seed: int) -> Any:
        return surprise.SVDpp(cache_ratings=True, **self._settings(seed))


class SurpriseKNN(SurpriseAdapter):
    """r̂ = baseline + Σ s·(r − baseline) / Σ s

    Surprise's KNNBaseline, with the shrunk correlation around the baseline.
    """

    by: Literal["item", "user"] = harness.parameter("item", "Whose neighbours to use.")
    neighbours: int = harness.parameter(40, "The most neighbours in one prediction.", ge=1)
    shrinkage: float = harness.parameter(100.0, "Shrinks correlations that rest on few ratings.", ge=0)

    def build(self, surprise: Any, seed: int) -> Any:
        similarity = {
            "name": "pearson_baseline",
            "user_based": self.by == "user",
            "shrinkage": self.shrinkage,
        }
        return surprise.KNNBaseline(k=self.neighbours, sim_options=similarity, verbose=False)


class AnySurprise(SurpriseAdapter):
    """Any Surprise algorithm, named in the suite."""

    algorithm: str = harness.parameter(..., "A class in Surprise, such as NMF, or `your_module.YourClass`.")
    options: dict[str, Any] = harness.parameter({}, "Its keyword arguments.")

    def refusal(self, train: harness.Ratings) -> str | None:
        import surprise

        try:
            self.build(surprise, 0)
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            return f"{self.algorithm} cannot be built: {error}"
        return super().refusal(train)

    def build(self, surprise: Any, seed: int) -> Any:
        cls = resolve_name(self.algorithm if "." in self.algorithm else f"surprise.{self.algorithm}")
        if not (isinstance(cls, type) and issubclass(cls, surprise.AlgoBase)):
            raise TypeError("it is not a subclass of surprise.AlgoBase")
        return cls(**self.options)


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {
        "surprise": AnySurprise,
        "surprise_knn": SurpriseKNN,
        "surprise_svd": SurpriseSVD,
        "surprise_svdpp": SurpriseSVDpp,
    }
