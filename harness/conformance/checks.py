"""Each check trains the algorithm afresh and looks at one promise. Its docstring says how to keep it."""

import copy
import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.conformance.planted import N_ITEMS, UNSEEN_ITEMS, UNSEEN_USERS, planted_sets
from harness.data.mapped import fingerprint
from harness.data.ratings import Queries, Ratings
from harness.data.stored import pack, unpack
from harness.errors import ModelError
from harness.evaluation.ranking import last_queries, top_items
from harness.evaluation.scoring import checked
from harness.evaluation.training import run_epochs
from harness.native import Runtime
from harness.plugin.algorithm import Algorithm, Model
from harness.plugin.faults import described

# Room for float32 sums taken in another order, as BLAS does for batches of different sizes.
_ROUNDING = 1e-4


class Failed(AssertionError):
    """What went wrong, and then what to change."""


class NotApplicable(Exception):
    """The algorithm does not make the promise that this check looks at, or fails before it comes to it."""


@dataclass(frozen=True)
class Trainer:
    """One algorithm with data that suits it."""

    algorithm: Algorithm
    train: Ratings
    test: Ratings

    def fit(self, threads: int = 1) -> Model:
        return run_epochs(self.algorithm, self.train, Runtime(7, threads), lambda epoch: None).model


@dataclass(frozen=True)
class Check:
    test: Callable[[Trainer], None]

    @property
    def name(self) -> str:
        return self.test.__name__.replace("_", " ")

    def __call__(self, algorithm: Algorithm) -> None:
        try:
            self.test(_trainer(algorithm))
        except NotApplicable:
            raise
        except (Exception, SystemExit) as error:
            # Inputs are always read-only, so a write stops whichever check comes to it.
            wrote = "read-only" in str(error)
            if not wrote and self.test is not trains and not _can_train(algorithm):
                raise NotApplicable("it does not train") from error
            advice = inspect.getdoc(read_only_inputs if wrote else self.test)
            raise Failed(f"{described(error)}\n{advice}") from error


def _can_train(algorithm: Algorithm) -> bool:
    with suppress(Exception, SystemExit):
        trains(_trainer(algorithm))
        return True
    return False


def _trainer(algorithm: Algorithm) -> Trainer:
    reasons = []
    for train, test in planted_sets():
        reason = algorithm.refusal(train)
        if not reason and algorithm.output_for(train) == "probability" and train.catalog.feedback != "labels":
            reason = "a probability can be checked only against labels"
        if not reason:
            return Trainer(algorithm, train, test)
        reasons.append(reason)
    raise ModelError(f"It refuses ratings, labels and implicit feedback alike: {reasons[0]}")


def _answers(model: Model, queries: Queries) -> NDArray[np.float64]:
    return checked(model.predict(queries), (len(queries),), "predict").astype(np.float64)


def _expect_same(first: NDArray[Any], second: NDArray[Any], when: str, room: float = 0) -> None:
    gap = np.abs(first - second).max()
    if gap > room * np.abs(first).max():
        raise ModelError(f"Predictions differ by up to {gap:.3g} {when}.")


def trains(trainer: Trainer) -> None:
    """Make `epochs(self, train, runtime)` yield a harness.Model. Keep what is learned in that model, since
    the algorithm is frozen, and allow for users and items that have no rows."""
    # Twice, since the other checks are skipped when a later fit fails.
    trainer.fit()
    trainer.fit()


def finite_predictions(trainer: Trainer) -> None:
    """Make `predict` return a flat array with one finite number per query, even for a single query."""
    model, queries = trainer.fit(), trainer.test.queries
    _answers(model, queries)
    _answers(model, queries.take(slice(1)))


def unseen_users_and_items(trainer: Trainer) -> None:
    """Size arrays by `train.n_users` and `train.n_items`, and fall back on the mean where a count is 0."""
    users, items = np.meshgrid([*UNSEEN_USERS, 1], [*UNSEEN_ITEMS, 1])
    rows = trainer.test.queries.take(slice(users.size))
    _answers(trainer.fit(), replace(rows, users=users.ravel(), items=items.ravel()))


def same_seed_same_result(trainer: Trainer) -> None:
    """Draw only from `runtime.rng()`, and add up threads' results in a fixed order.
    If that cannot be done, set `reproducible = False` on the algorithm."""
    if not trainer.algorithm.reproducible:
        raise NotApplicable("the algorithm says that a seed does not fix its result")
    first = _answers(trainer.fit(), trainer.test.queries)
    _expect_same(first, _answers(trainer.fit(), trainer.test.queries), "between two fits with one seed")
    _expect_same(first, _answers(trainer.fit(threads=2), trainer.test.queries), "on two threads")


def read_only_inputs(trainer: Trainer) -> None:
    """Other trials share these arrays. Copy one before you change it, and in Cython declare it `const`."""
    before = fingerprint((trainer.train, trainer.test))
    _answers(trainer.fit(), trainer.test.queries)
    if fingerprint((trainer.train, trainer.test)) != before:
        raise ModelError("Training or predicting changed the rows.")


def any_order_and_batching(trainer: Trainer) -> None:
    """Make each prediction depend on its own query alone: no statistic of the batch, and no state."""
    model, queries = trainer.fit(), trainer.test.queries.take(slice(300))
    whole = _answers(model, queries)
    order = np.random.default_rng(0).permutation(len(queries))
    _expect_same(whole[order], _answers(model, queries.take(order)), "when queries are shuffled", _ROUNDING)
    parts = [_answers(model, queries.take(rows)) for rows in np.split(np.arange(len(queries)), [1, 3, 40])]
    _expect_same(whole, np.concatenate(parts), "when queries come in small batches", _ROUNDING)


def fast_ranking_agrees(trainer: Trainer) -> None:
    """Make `vectors` and `score_items` order items as `predict` does, with item biases and cold items."""
    model, queries = trainer.fit(), last_queries(trainer.train).take(slice(20))
    if model.vectors(queries) is None and model.score_items(queries) is None:
        raise NotApplicable("the model ranks by `predict` alone")
    top = top_items(model, queries, None, N_ITEMS, N_ITEMS, Runtime())
    pairs = replace(queries.take(np.repeat(np.arange(len(queries)), N_ITEMS)), items=top.ravel())
    scores = _answers(model, pairs).reshape(top.shape)
    _expect_same(scores, -np.sort(-scores), "from the order of the fast ranking", _ROUNDING)


def beats_a_constant(trainer: Trainer) -> None:
    """The data has strong biases and tastes. Check signs, indexes and the default step and penalty."""
    model, train, test = trainer.fit(), trainer.train, trainer.test
    predictions = _answers(model, test.queries)
    if trainer.algorithm.output_for(train) == "score":
        others = np.random.default_rng(0).choice(np.flatnonzero(train.item_counts), len(test))
        rivals = _answers(model, replace(test.queries, items=others))
        wins = (1 + np.sign(predictions - rivals).mean()) / 2
        if wins < 0.55:
            raise ModelError(f"An item that the user chose outscores a random one {wins:.0%} of the time.")
        return
    error, constant = (
        np.sqrt(np.mean((guess - test.values) ** 2)) for guess in (predictions.clip(*train.scale), train.mean)
    )
    if error > 0.98 * constant:
        raise ModelError(f"Its RMSE is {error:.3f}, and the mean's is {constant:.3f}.")


def survives_saving(trainer: Trainer) -> None:
    """Make `from_state` undo `state`, and keep everything that `predict` uses in that state."""
    model = trainer.fit()
    try:
        outline, arrays = pack(model)
    except TypeError as reason:
        raise NotApplicable(f"the model cannot be saved, since {reason}") from None
    restored = unpack(outline, copy.deepcopy(arrays))
    queries = trainer.test.queries
    _expect_same(_answers(model, queries), _answers(restored, queries), "after loading")


CHECKS = [
    Check(test)
    for test in (
        trains,
        finite_predictions,
        unseen_users_and_items,
        same_seed_same_result,
        read_only_inputs,
        any_order_and_batching,
        fast_ranking_agrees,
        beats_a_constant,
        survives_saving,
    )
]
