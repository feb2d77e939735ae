"""myFM (Tomoki Ohtsuki), a Gibbs sampler for factorization machines."""

import io
from collections.abc import Iterable, Iterator
from contextlib import redirect_stderr
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import harness
from harness_plugins.features import Block, Design, FeatureAlgorithm
from harness_plugins.features.tables import side_by_side

_MOST_LEVELS = 255


class MyFM(FeatureAlgorithm):
    """r̂ = the posterior mean of w₀ + Σ_j w_j x_j + Σ_{j<k} v_j·v_k x_j x_k

    myFM, with a prior for each group of features. It gets the users' and the items' features as relation
    blocks, which is its fastest form. It trains on one thread, and keeps every draw but the first five.
    """

    requires = ("myfm",)
    install = "recsys-harness[peers]"
    # Its threads add up predictions in no fixed order.
    reproducible = False

    factors: int = harness.parameter(10, "The length k of each vector.", ge=1)
    n_epochs: int = harness.parameter(200, "Sweeps of the sampler.", ge=1)
    init_std: float = harness.parameter(0.1, "The standard deviation of the starting factors.", gt=0)
    likelihood: Literal["gaussian", "ordinal"] = harness.parameter(
        "gaussian", "For ratings. Labels always get the probit likelihood."
    )

    def auto_blocks(self, train: harness.Ratings) -> Iterable[Block]:
        return ("user", "item", "rated_items", "raters", "attributes", "day", "context")

    def refusal(self, train: harness.Ratings) -> str | None:
        if self.likelihood == "ordinal" and not 2 <= len(np.unique(train.values)) <= _MOST_LEVELS:
            return f"the ordinal likelihood needs from 2 to {_MOST_LEVELS} distinct values"
        return super().refusal(train)

    def output_for(self, train: harness.Ratings) -> harness.Output:
        return "probability" if train.catalog.feedback == "labels" else "rating"

    def prepare(self, train: harness.Ratings, runtime: harness.Runtime) -> Any:
        inputs = _Inputs.of(Design.of(train, self.blocks(train), runtime))
        return train, inputs, inputs.matrices(train.queries, training=True)

    def epochs(self, train: Any, runtime: harness.Runtime) -> Iterator[harness.Model]:
        import myfm

        rows, inputs, (matrix, relations) = train
        kind, targets, levels = myfm.MyFMRegressor, rows.values.astype(np.float64), None
        if rows.catalog.feedback == "labels":
            kind = myfm.MyFMClassifier
        elif self.likelihood == "ordinal":
            kind, (levels, targets) = myfm.MyFMOrderedProbit, np.unique(rows.values, return_inverse=True)
        peer = kind(self.factors, init_stdev=self.init_std, random_seed=int(runtime.rng().integers(2**31)))
        # myFM has no switch for its progress bar.
        with redirect_stderr(io.StringIO()):
            peer.fit(matrix, targets, X_rel=relations, n_iter=self.n_epochs, grouping=inputs.groups)
        yield MyFMModel(peer, inputs, levels, runtime.threads)


@dataclass(frozen=True)
class _Inputs:
    """myFM numbers the features of the row first, and then those of each relation block."""

    design: Design
    #: The users' and the items' features as SciPy matrices, by the column of queries that indexes them.
    relations: dict[str, Any]
    groups: list[int]

    @classmethod
    def of(cls, design: Design) -> "_Inputs":
        sides = {
            "users": side_by_side([design.user_ids, design.user_table], len(design.user_ids)),
            "items": side_by_side([design.item_ids, design.item_table], len(design.item_ids)),
        }
        nobody = np.empty(0, np.int32)
        own = design.rows.table(harness.Queries(users=nobody, items=nobody))
        header = side_by_side([own, *(table.take(nobody) for table in sides.values())], 0)
        relations = {side: _matrix(table) for side, table in sides.items() if len(table.names)}
        return cls(design, relations, np.unique(header.groups, return_inverse=True)[1].tolist())

    def matrices(self, queries: harness.Queries, training: bool = False) -> tuple[Any, list[Any]]:
        from myfm import RelationBlock

        blocks = [RelationBlock(getattr(queries, side), matrix) for side, matrix in self.relations.items()]
        return _matrix(self.design.rows.table(queries, training)), blocks


def _matrix(table: harness.Features) -> Any:
    from scipy.sparse import csr_matrix

    return csr_matrix(table.to_scipy(), dtype=np.float64)


@dataclass(eq=False)
class MyFMModel(harness.Model):
    peer: Any
    inputs: _Inputs
    #: The rating for which each class stands, under the ordinal likelihood.
    levels: NDArray[np.float32] | None
    threads: int

    def predict(self, queries: harness.Queries) -> NDArray[np.floating[Any]]:
        predict = getattr(self.peer, "predict_proba", self.peer.predict)
        predictions = predict(*self.inputs.matrices(queries), n_workers=self.threads)
        return predictions if self.levels is None else predictions @ self.levels


@harness.hookimpl
def harness_algorithms() -> dict[str, type[harness.Algorithm]]:
    return {"myfm": MyFM}
