"""The parameters of `bayesian_fm`, and its loop of sweeps."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

import harness
from harness_plugins.bayesian_fm.averages import Averages
from harness_plugins.bayesian_fm.chain import Chain
from harness_plugins.bayesian_fm.likelihoods import MOST_LEVELS, levels_of
from harness_plugins.features import Block, FeatureAlgorithm

_DAY = harness.DAY // harness.SECOND
_MOST_AUTO_LEVELS = 21
_FEWEST_ROWS_PER_AUTO_LEVEL = 10
# With the bias, these fill one and two vector registers.
_FEW_FACTORS, _MANY_FACTORS = 15, 31
_RATINGS_PER_VECTOR_FOR_MANY = 50
_SWEEPS_PER_BURN_IN = 7
# Far from the posterior, overshooting only swings the chain about.
_PLAIN_SWEEPS = 3


class BayesianFM(FeatureAlgorithm):
    """r̂ = E[r | training rows], where r arises from s = Σ_j w_j x_j + Σ_{j<k} v_j·v_k x_j x_k + sessions

    A factorization machine averaged over its posterior by Gibbs sampling, with learned priors. Rated items,
    raters and attributes set the prior means of the users' and items' (w, v).
    """

    factors: Literal["auto"] | Annotated[int, Field(ge=0, le=511)] = harness.parameter(
        "auto", "Factors per vector; 16 n - 1 wastes no time. 'auto' is 31 for dense data, or else 15."
    )
    n_epochs: int = harness.parameter(60, "Sweeps of the sampler. More only make the average surer.", ge=1)
    burn_in: Literal["auto"] | Annotated[int, Field(ge=0)] = harness.parameter(
        "auto", "Sweeps left out of the average, though never the last. 'auto' is a seventh of them."
    )
    likelihood: Literal["auto", "gaussian", "ordinal", "probit"] = harness.parameter(
        "auto", "'auto' is probit for labels, ordinal for up to 21 distinct ratings, or else gaussian."
    )
    sessions: list[Annotated[int, Field(ge=1, le=36_500 * _DAY)]] = harness.parameter(
        [180 * _DAY, _DAY, 600, 1],
        "Lengths of period, in seconds. If the data has times, a user has a bias in each period.",
        max_length=16,
    )
    snapshots: Literal["auto"] | Annotated[int, Field(ge=1, le=10_000)] = harness.parameter(
        "auto", "How many copies of the vectors the model keeps, each an average of draws. 'auto' is 8 to 48."
    )
    overshoot: float = harness.parameter(
        0.8, "Over-relaxation: how far a draw leans past the mean. 0 is plain Gibbs sampling.", ge=0, le=0.99
    )

    def auto_blocks(self, train: harness.Ratings) -> Iterable[Block]:
        return ("user", "item", "rated_items", "raters", "attributes", "context")

    def refusal(self, train: harness.Ratings) -> str | None:
        if reason := super().refusal(train):
            return reason
        blocks = set(self.blocks(train))
        if (
            blocks & {"user", "item", "rated_items", "raters", "attributes"}
            and not {"user", "item"} <= blocks
        ):
            return "it needs both of the blocks 'user' and 'item', or else only blocks of the row itself"
        if self.likelihood == "probit" and (count := len(levels_of(train))) > 2:
            return f"the probit likelihood needs two distinct values, and the data has {count:,}"
        if self.likelihood == "ordinal" and (count := len(levels_of(train))) > MOST_LEVELS:
            return f"the ordinal likelihood takes up to {MOST_LEVELS} distinct values, not {count:,}"
        return None

    def output_for(self, train: harness.Ratings) -> harness.Output:
        is_probit = train.catalog.feedback == "labels" and self.likelihood != "gaussian"
        return "probability" if is_probit else "rating"

    def epochs(self, train: harness.Ratings, runtime: harness.Runtime) -> Iterator[harness.Model]:
        if reason := self.refusal(train):
            raise harness.InputError(f"bayesian_fm cannot train: {reason}")
        chain = Chain(
            train, self.blocks(train), self._factors(train), self._levels(train), self.sessions, runtime
        )
        wanted = self.n_epochs // _SWEEPS_PER_BURN_IN if self.burn_in == "auto" else self.burn_in
        burn_in = min(wanted, self.n_epochs - 1)
        snapshots = None if self.snapshots == "auto" else self.snapshots
        averages = Averages(chain, train, self.n_epochs - burn_in, snapshots)
        for sweep in range(self.n_epochs):
            chain.sweep(0 if sweep < _PLAIN_SWEEPS else self.overshoot)
            averages.add(max(0, sweep - burn_in))
            yield averages.model

    def _factors(self, train: harness.Ratings) -> int:
        if self.factors != "auto":
            return self.factors
        return _MANY_FACTORS if train.density >= _RATINGS_PER_VECTOR_FOR_MANY else _FEW_FACTORS

    def _levels(self, train: harness.Ratings) -> NDArray[np.float32] | None:
        """The ordered values that ratings take, or None for the Gaussian likelihood."""
        if self.likelihood == "gaussian":
            return None
        levels = levels_of(train)
        most = max(2, min(_MOST_AUTO_LEVELS, len(train) // _FEWEST_ROWS_PER_AUTO_LEVEL))
        return None if self.likelihood == "auto" and len(levels) > most else levels
