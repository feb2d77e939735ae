"""An Algorithm is a set of parameters and a way to train. A Model is what training gives."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness.data.parameters import Plugin, parameter
from harness.data.ratings import Queries, Ratings
from harness.data.stored import Stored
from harness.native import Runtime
from harness.plugin.needs import Need, unmet_need

#: What predictions mean. A score only orders items, so error metrics do not apply to it.
Output = Literal["rating", "probability", "score"]


class Vectors(NamedTuple):
    """Float32 rows such that the prediction for query n and item i is `queries[n] @ items[i]`."""

    queries: NDArray[np.float32]
    items: NDArray[np.float32]


class Model(Stored, ABC):
    """Only `predict` is required. A model whose attributes are arrays and numbers can also be saved."""

    #: True if the harness may call this model from several threads at once, on parts of the queries.
    thread_safe: ClassVar[bool] = False

    #: The mean training loss per row in the epoch that gave this model, if the algorithm knows it.
    loss: float | None = None

    @abstractmethod
    def predict(self, queries: Queries) -> NDArray[np.floating[Any]]:
        """One finite, unclipped number per query, also for users and items with no training rows."""

    def vectors(self, queries: Queries) -> Vectors | None:
        """The fastest way to rank, for a model that is a dot product. `queries.items` is to be ignored.

        The products may differ from `predict` in any way that keeps each query's order of items.
        """
        return None

    def score_items(self, queries: Queries) -> NDArray[np.float32] | None:
        """A fast way to rank for other models: for each of a few queries, a row of all items' scores."""
        return None

    def latent_factors(self) -> Vectors | None:
        """Each user's and each item's factors, for people to read. Where this is None, they get `vectors`."""
        return None

    def fold_in(self, rows: Ratings, runtime: Runtime) -> "Model | None":
        """A model for new users, with what was learned about items held fixed. None if there is no way.

        `rows` numbers its users from 0 and its items as in training, and so does the result.
        """
        return None


class Algorithm(Plugin):
    """Subclasses declare parameters as annotated attributes, and write `epochs`."""

    needs: ClassVar[tuple[Need, ...]] = ("ratings", "ids")
    output: ClassVar[Output] = "rating"
    #: Whether a seed fixes the result, whatever the number of threads.
    reproducible: ClassVar[bool] = True

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "epochs" in inspect.get_annotations(cls):
            raise TypeError(
                f"{cls.__name__}: `epochs` is the training method. "
                "Call the parameter `n_epochs`; suites set it as `epochs`."
            )

    def refusal(self, train: Ratings) -> str | None:
        """Why these parameters cannot train on such data, or None. Asked before a run starts."""
        return unmet_need(self.needs, train)

    def output_for(self, train: Ratings) -> Output:
        """Override this where the output depends on the parameters or the data."""
        return self.output

    def prepare(self, train: Ratings, runtime: Runtime) -> Any:
        """For adapters: converts the rows to another library's type for `epochs`. It is timed apart."""
        return train

    @abstractmethod
    def epochs(self, train: Any, runtime: Runtime) -> Iterator[Model]:
        """Trains, and yields a model after each epoch, or just once. Each is valid until the next."""


class IterativeAlgorithm(Algorithm):
    """An algorithm whose models report `loss`. The harness stops it once that settles."""

    n_epochs: int = parameter(20, "Passes over the training rows.", ge=1)
    tolerance: float = parameter(
        0.0, "Stop when an epoch changes the training loss by less than this share. 0 never stops.", ge=0
    )
