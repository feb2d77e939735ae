"""A trained model that speaks in the user's own ids."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from harness.api.arguments import column_of, ratings_from, table_of, whole_number
from harness.api.lookup import Lookup
from harness.api.model_file import read_model, write_model
from harness.api.spare import with_empty_row, with_spares
from harness.data import reading
from harness.data.ratings import Catalog, Queries, Ratings, SparseRows
from harness.data.stored import Stored
from harness.errors import InputError
from harness.evaluation import procedure as procedures
from harness.evaluation.ranking import Ranker, last_queries, nothing_seen
from harness.evaluation.scoring import predict
from harness.evaluation.settings import Procedure
from harness.evaluation.training import Progress
from harness.execution.installed import installed_plugins
from harness.execution.system import usable_cores
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm, Model, Output, Vectors
from harness.plugin.metric import Metric
from harness.plugin.registry import Registry

MOST_CELLS = 100_000_000
_LIST_COLUMNS = pd.Index(["user", "rank", "item", "score"])

Numbers = NDArray[np.int32]


@dataclass(eq=False, kw_only=True, repr=False)
class Recommender(Stored):
    """What `harness.fit` returns. An unknown user or item is answered as one with no ratings.

    Where `times` or `context` are not given, those of each user's last rating are used.
    """

    algorithm: str
    parameters: dict[str, Any]
    model: Model
    output: Output
    scale: tuple[float, float]
    #: Its last user and last item are the spares that stand for unknown ids.
    catalog: Catalog
    #: The fields of a SparseRows: each user's training items and values.
    seen: tuple[NDArray[Any], ...]
    last: Queries

    def __post_init__(self) -> None:
        #: How many threads answer queries. It never changes an answer.
        self.threads = len(usable_cores())
        self._users, self._items = Lookup(self.catalog.user_ids), Lookup(self.catalog.item_ids)

    @classmethod
    def from_state(cls, state: Mapping[str, Any]) -> Self:
        """Asks about the last user and item, so that parts which do not fit each other show at once."""
        loaded = super().from_state(state)
        loaded._scores(loaded._queries(None, None, None, None))
        return loaded

    def __repr__(self) -> str:
        return f"<Recommender {self.algorithm}: {self._users.spare:,} users, {self._items.spare:,} items>"

    @property
    def users(self) -> list[str]:
        return list(self.catalog.user_ids)[:-1]

    @property
    def items(self) -> list[str]:
        return list(self.catalog.item_ids)[:-1]

    def predict(
        self, users: Any = None, items: Any = None, times: Any = None, context: Any = None
    ) -> NDArray[np.float64]:
        """One prediction per pair, clipped to the scale. A lone user, item or time goes with every pair.

        `context` is a DataFrame or a dict of columns. A model of a plain feature table takes only that.
        """
        if self.catalog.has_ids and (users is None or items is None):
            raise InputError("predict needs users and items.")
        users = None if users is None else self._users.numbers(column_of("users", users))
        items = None if items is None else self._items.numbers(column_of("items", items))
        return self._clipped(self._scores(self._queries(users, items, times, context)))

    def recommend(
        self,
        users: Any = None,
        n: int = 10,
        times: Any = None,
        context: Any = None,
        exclude_seen: bool = True,
    ) -> pd.DataFrame:
        """Each user's n best items, as rows of user, rank, item and unclipped score. By default, for all."""
        if not self.catalog.has_ids:
            raise InputError("this model is of a plain feature table, which has no items to recommend.")
        n = whole_number("n", n, 1)
        if users is None:
            labels, numbers = self._users.labels, np.arange(self._users.spare, dtype=np.int32)
        else:
            users = column_of("users", users)
            labels, numbers = pd.Series(users).array, self._users.numbers(users)
        queries = self._queries(numbers, None, times, context)
        ranker = self._ranker_of_unseen if exclude_seen else self._ranker_of_all
        top = ranker.top(self.model, queries, n + 1, Runtime(0, self.threads))
        real = (top >= 0) & (top != self._items.spare)
        ranks = real.cumsum(axis=1)
        rows, places = np.nonzero(real & (ranks <= n))
        items = top[rows, places]
        columns = (
            labels.take(rows % max(1, len(numbers))),
            ranks[rows, places],
            self._items.labels.take(items),
            self._scores(_about(queries, rows, items=items)),
        )
        # Named afterwards, which spares pandas building a new index of text on each call.
        lists = pd.DataFrame(dict(enumerate(columns)), copy=False)
        lists.columns = _LIST_COLUMNS.view()
        return lists

    def complete(self, keep_known: bool = True) -> pd.DataFrame:
        """The whole matrix of a small problem, with users down the side and items across the top."""
        n_users, n_items = self._users.spare, self._items.spare
        if n_users * n_items > MOST_CELLS:
            raise InputError(
                f"{n_users:,} × {n_items:,} is over the limit of {MOST_CELLS:,} cells. Use recommend."
            )
        matrix = np.empty((n_users, n_items))
        step = max(1, 2**20 // n_items)
        for first in range(0, n_users, step):
            users, items = np.indices(matrix[first : first + step].shape, np.int32).reshape(2, -1)
            queries = _about(self.last, first + users, items=items)
            matrix[first : first + step] = self._clipped(self._scores(queries)).reshape(-1, n_items)
        if keep_known and self.output != "score":
            starts, items, values = self.seen
            matrix[np.repeat(np.arange(n_users + 1), np.diff(starts)), items] = values
        return pd.DataFrame(matrix, pd.Index(self.users, name="user"), pd.Index(self.items, name="item"))

    @property
    def user_factors(self) -> pd.DataFrame:
        return pd.DataFrame(self._factors().queries[:-1], pd.Index(self.users, name="user"), copy=True)

    @property
    def item_factors(self) -> pd.DataFrame:
        return pd.DataFrame(self._factors().items[:-1], pd.Index(self.items, name="item"), copy=True)

    def fold_in(self, ratings: Any, **options: Any) -> "Recommender":
        """A recommender for new users, from their ratings and without retraining. This one is unchanged.

        `ratings` and `options` are as for `harness.load`. Ratings of unknown items are left out.
        """
        new = ratings_from(ratings, options, self.catalog.feedback)
        items = reading.id_numbers(self.catalog.item_ids, new.catalog.item_ids.to_arrow())[new.items]
        known = items >= 0
        if not known.any():
            raise InputError("the model knows none of the items that these users rated.")
        rows = Ratings(
            users=new.users[known],
            items=items[known],
            values=new.values[known],
            times=self._times_of_new(new, known),
            catalog=replace(self.catalog, user_ids=with_empty_row(new.catalog.user_ids), user_features=None),
        )
        runtime = Runtime(0, self.threads)
        model = self.model.fold_in(rows, runtime)
        if model is None:
            raise InputError(f"{self.algorithm} cannot fold in new users. Fit it again with their ratings.")
        last = last_queries(rows)
        if (features := self.last.features) is not None:
            last = replace(last, features=features.take(np.full(len(last), -1)))
        return replace(self, model=model, catalog=rows.catalog, seen=tuple(rows.by_user(runtime)), last=last)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes one file, which holds the training ratings too, for leaving seen items out."""
        write_model(Path(path).expanduser(), self.algorithm, self)

    def _times_of_new(self, new: Ratings, known: NDArray[np.bool_]) -> NDArray[np.int64] | None:
        if self.last.times is None:
            return None
        return np.full(known.sum(), self.last.times.max()) if new.times is None else new.times[known]

    def _queries(self, users: Numbers | None, items: Numbers | None, times: Any, context: Any) -> Queries:
        columns: dict[str, Any] = {
            "users": np.array([self._users.spare]) if users is None else users,
            "items": np.array([self._items.spare]) if items is None else items,
        }
        if times is not None:
            columns["times"] = reading.times_of(column_of("times", times))
        if context is not None:
            if self.last.features is None:
                raise InputError("the model was trained without context.")
            columns["features"] = reading.context_of(table_of(context), self.last.features)
        lengths = {name: len(column) for name, column in columns.items() if len(column) != 1}
        if len(set(lengths.values())) > 1:
            raise InputError(f"the arguments differ in length: {lengths}.")
        if lengths:
            for name in columns.keys() - lengths.keys():
                columns[name] = columns[name].take(np.zeros(max(lengths.values()), np.intp))
        return _about(self.last, columns["users"], **columns)

    @cached_property
    def _ranker_of_unseen(self) -> Ranker:
        return Ranker(SparseRows(*self.seen), len(self.catalog.item_ids))

    @cached_property
    def _ranker_of_all(self) -> Ranker:
        return Ranker(nothing_seen(len(self.catalog.user_ids)), len(self.catalog.item_ids))

    def _scores(self, queries: Queries) -> NDArray[np.float64]:
        return predict(self.model, queries, Runtime(0, self.threads))

    def _clipped(self, scores: NDArray[np.float64]) -> NDArray[np.float64]:
        return scores if self.output == "score" else scores.clip(*self.scale)

    def _factors(self) -> Vectors:
        factors = self.model.latent_factors() or self.model.vectors(self.last)
        if factors is None:
            raise InputError(f"{self.algorithm} has no factors.")
        return factors


def load_model(path: str | PathLike[str], plugins: Iterable[str | PathLike[str]] = ()) -> Recommender:
    """Reads what `save` wrote. `plugins` are the files that define the model, if no package does."""
    files = [Path(file).expanduser().absolute() for file in column_of("plugins", plugins)]
    # Loading a plugin makes its classes known.
    _ = Registry(files) if files else installed_plugins()
    return read_model(Path(path).expanduser(), Recommender)


def train_recommender(
    name: str,
    algorithm: Algorithm,
    procedure: Procedure,
    metrics: Mapping[str, Metric],
    ratings: Ratings,
    runtime: Runtime,
    on_epoch: Progress = lambda epoch: None,
) -> Recommender:
    if reason := algorithm.refusal(ratings) if len(ratings) else "it has no rows":
        raise InputError(f"'{name}' cannot run on this data: {reason.rstrip('.')}.")
    rows = with_spares(ratings)
    fitted = procedures.fit(algorithm, procedure, metrics, rows, runtime, on_epoch)
    output = fitted.algorithm.output_for(rows)
    recommender = Recommender(
        algorithm=name,
        parameters=fitted.algorithm.model_dump(mode="json"),
        model=fitted.model,
        output=output,
        scale=(0.0, 1.0) if output == "probability" else rows.scale,
        catalog=rows.catalog,
        seen=tuple(rows.by_user(runtime)),
        last=last_queries(rows),
    )
    recommender.threads = runtime.threads
    return recommender


def _about(queries: Queries, rows: NDArray[Any], **columns: Any) -> Queries:
    """These rows of the queries, with some columns replaced."""
    for name in ("users", "times", "features"):
        if name not in columns and (column := getattr(queries, name)) is not None:
            columns[name] = column.take(rows)
    return Queries(**columns)
