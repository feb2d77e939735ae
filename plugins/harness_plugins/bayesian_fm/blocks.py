"""A block is a set of vectors that are drawn alike: the users', the items' or the row features'."""

from functools import partial
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from harness_plugins.bayesian_fm import _blocks
from harness_plugins.bayesian_fm.layout import Entries, task_bounds
from harness_plugins.bayesian_fm.priors import GroupPrior, RegressionPrior, Task

# Solving for one vector costs about as much as this many of its ratings.
_LOAD_OF_A_VECTOR = 32


class Block:
    """A vector is a bias and `size - 1` factors. Members that share no rating are drawn side by side."""

    def __init__(
        self, entries: Entries, vectors: NDArray[np.float32], size: int, prior: GroupPrior | RegressionPrior
    ) -> None:
        self.entries, self.vectors, self.size, self.prior = entries, vectors, size, prior
        self.counts = np.diff(entries.starts)
        #: The variance that each vector's uncertainty adds to the score of one of its ratings.
        self.doubts = np.where(self.counts == 0, 1 / prior.precisions[0, 0], 0).astype(np.float32)
        #: Each member's weighted sum of squared residuals, just after its draw.
        self.squares = np.zeros(len(vectors), np.float32)
        members = np.flatnonzero(self.counts).astype(np.int32)
        #: Stages run in turn. The parts of one stage, each an array of members, may run at once.
        self.stages = self._in_waves(members) if entries.partners is None else [self._in_parts(members)]

    def _in_parts(self, members: NDArray[np.int32]) -> list[NDArray[np.int32]]:
        return [members[first:stop] for first, stop in task_bounds(self.counts[members] + _LOAD_OF_A_VECTOR)]

    def _in_waves(self, members: NDArray[np.int32]) -> list[list[NDArray[np.int32]]]:
        """A wave's members share no rating. Waves too small for threads are joined, and drawn in turn."""
        assert self.entries.positions is not None
        waves = np.zeros(len(self.counts), np.int32)
        _blocks.number_waves(
            self.entries, np.zeros(self.entries.positions.max(initial=0) + 1, np.int32), waves
        )
        members = members[np.argsort(waves[members], kind="stable")]
        bounds = np.bincount(waves[members]).cumsum()
        stages = (self._in_parts(members[first:stop]) for first, stop in pairwise(bounds))
        merged: list[list[NDArray[np.int32]]] = []
        for is_serial, run in groupby(stages, lambda parts: len(parts) == 1):
            alike = list(run)
            merged += [[np.concatenate([part for (part,) in alike])]] if is_serial else alike
        return merged

    def tasks(
        self,
        errors: NDArray[np.float32],
        sums: NDArray[np.float32] | None,
        designs: NDArray[np.float32] | None,
        overshoot: float,
        seed: int,
    ) -> list[list[Task]]:
        """The stages of one draw. It needs each rating's `sums`, or else the partners' `designs`."""
        draw = partial(_blocks.draw_vectors, self)
        return [
            [partial(draw, members, errors, sums, designs, overshoot, seed) for members in stage]
            for stage in self.stages
        ]
