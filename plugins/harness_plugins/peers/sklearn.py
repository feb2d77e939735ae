"""Any scikit-learn regressor or classifier, on the feature blocks as one matrix."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

import harness
from harness.errors import suggest
from harness_plugins.features import Design, FeatureAlgorithm

_MOST_DENSE_CELLS = 250_000_000
_CELLS_PER_PASS = 1 << 22


class Prepared(NamedTuple):
    estimator: Any
    design: Design
    matrix: Any
    targets: NDArray[np.float64]


@dataclass(eq=False)
class EstimatorModel(harness.Model):
    fitted: Any
    design: Design
    dense: bool
    rows_per_pass: int

    def predict(self, queries: harness.Queries) -> NDArray[np.float64]:
        from sklearn.base import is_classifier

        predictions = np.empty(len(queries))
        for start in range(0, len(queries), self.rows_per_pass):
            run = slice(start, start + self.rows_per_pass)
            matrix = _as_input(self.design.matrix(queries.take(run)), self.dense)
            if is_classifier(self.fitted):
                predictions[run] = self.fitted.predict_proba(matrix) @ self.fitted.classes_
            else:
                predictions[run] = self.fitted.predict(matrix).ravel()
        return predictions


class EstimatorAdapter(FeatureAlgorithm):
    """For libraries with scikit-learn's interface."""

    requires: ClassVar[tuple[str, ...]] = ("scipy.sparse", "sklearn.base")
    install = "recsys-harness[peers]"

    @abstractmethod
    def build(self, train: harness.Ratings, runtime: harness.Runtime) -> Any: ...

    def output_for(self, train: harness.Ratings) -> harness.Output:
        from sklearn.base import is_classifier

        return "probability" if is_classifier(self.build(train, harness.Runtime())) else "rating"

    def prepare(self, train: harness.Ratings, runtime: harness.Runtime) -> Prepared:
        from sklearn.utils import get_tags

        estimator, design = self.build(train, runtime), Design.of(train, self.blocks(train), runtime)
        matrix = design.matrix(train, training=True)
        cells = matrix.shape[0] * matrix.shape[1]
        takes_sparse = get_tags(estimator).input_tags.sparse
        if not takes_sparse and cells > _MOST_DENSE_CELLS:
            raise harness.InputError(
                f"{type(estimator).__name__} needs a dense matrix, which would have {cells:,} cells, and the "
                f"limit is {_MOST_DENSE_CELLS:,}. Leave the ids out of `features`, or use fewer rows."
            )
        dense = not takes_sparse or 2 * matrix.nnz > cells
        return Prepared(estimator, design, _as_input(matrix, dense), train.values.astype(np.float64))

    def epochs(self, train: Prepared, runtime: harness.Runtime) -> Iterator[EstimatorModel]:
        from joblib import parallel_config

        # This reaches every estimator that leaves `n_jobs` alone, and starts no processes.
        with parallel_config("threading", n_jobs=runtime.threads):
            fitted = train.estimator.fit(train.matrix, train.targets)
        # The size of a sparse matrix is its number of entries.
        rows_per_pass = max(
            1, _CELLS_PER_PASS * len(train.targets) // max(train.matrix.size, len(train.targets))
        )
        yield EstimatorModel(fitted, train.design, isinstance(train.matrix, np.ndarray), rows_per_pass)


class AnyEstimator(EstimatorAdapter):
    """Any scikit-learn regressor, or a classifier for labels, named in the suite."""

    algorithm: str = harness.parameter(
        ..., "A class in scikit-learn, such as Ridge, or `your_module.YourClass`."
    )
    options: dict[str, Any] = harness.parameter({}, "Its keyword arguments.")

    def refusal(self, train: harness.Ratings) -> str | None:
        from sklearn.base import is_classifier, is_regressor

        try:
            estimator = self.build(train, harness.Runtime())
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            return f"{self.algorithm} cannot be built: {error}"
        if is_classifier(estimator):
            if train.catalog.feedback != "labels":
                return f"{self.algorithm} is a classifier, and the data does not have labels 0 and 1"
            if not hasattr(estimator, "predict_proba"):
                return f"{self.algorithm} gives no probabilities"
        elif not is_regressor(estimator):
            return f"{self.algorithm} is neither a regressor nor a classifier"
        return super().refusal(train)

    def build(self, train: harness.Ratings, runtime: harness.Runtime) -> Any:
        from sklearn.base import BaseEstimator
        from sklearn.utils import all_estimators

        if "." in self.algorithm:
            cls = resolve_name(self.algorithm)
        elif (cls := (known := dict(all_estimators())).get(self.algorithm)) is None:
            raise ValueError(f"scikit-learn has no such class. {suggest(self.algorithm, known)}")
        if not (isinstance(cls, type) and issubclass(cls, BaseEstimator)):
            raise TypeError("it is not a subclass of sklearn.base.BaseEstimator")
        estimator = cls(**self.options)
        if estimator.get_params().get("random_state", 0) is None:
            estimator.set_params(random_state=runtime.seed % 2**32)
        return estimator


def _as_input(matrix: Any, dense: bool) -> Any:
    # In single precision, a prediction would depend on the rows that it is batched with.
    matrix = matrix.astype(np.float64)
    return matrix.toarray() if dense else matrix


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"sklearn": AnyEstimator}
