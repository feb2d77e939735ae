"""Numbers brought to a common scale, by what the training rows show."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import count_keys

# Centring gives a feature a value in every row, so a sparse one is only shrunk.
_SHARE_TO_CENTRE = 0.25
# An absent number is a zero if zero lies within this many deviations of the mean. Otherwise it is missing.
_PLAUSIBLE_DEVIATIONS = 3


@dataclass(frozen=True, eq=False)
class Scaling(harness.Stored):
    """x becomes (clip(x, low, high) − centre) × gain. Categories and lists stay as they are.

    Features that no training row has are dropped.
    """

    low: NDArray[np.float32]
    high: NDArray[np.float32]
    centre: NDArray[np.float64]
    gain: NDArray[np.float64]
    #: The centred features that count as zero in a row that lacks them. The others count as their mean.
    zero_filled: NDArray[np.int64]

    @classmethod
    def of(cls, table: harness.Features) -> Self:
        columns, values, n_features = table.columns, table.values, len(table.names)
        counts = count_keys(columns, n_features)
        if (values == 1).all():
            seen = (counts > 0).astype(np.float64)
            ones = np.ones(n_features, np.float32)
            return cls(0 * ones, ones, np.zeros(n_features), seen, np.empty(0, np.int64))

        mean = np.bincount(columns, values, n_features) / np.maximum(counts, 1)
        squares = np.bincount(columns, np.square(values - mean[columns]), n_features)
        deviation = np.sqrt(squares / np.maximum(counts, 1))
        low, high = np.tile(mean.astype(np.float32), (2, 1))
        np.minimum.at(low, columns, values)
        np.maximum.at(high, columns, values)

        centred = (high > low) & (counts >= _SHARE_TO_CENTRE * len(table))
        near_zero = np.abs(mean) <= _PLAUSIBLE_DEVIATIONS * deviation
        unit = np.where(centred, deviation, np.maximum(1, np.maximum(high, -low)))
        holds_zero = near_zero | ~centred
        return cls(
            low=np.where(holds_zero, np.minimum(low, 0), low),
            high=np.where(holds_zero, np.maximum(high, 0), high),
            centre=np.where(centred, mean, 0),
            gain=(counts > 0) / unit,
            zero_filled=np.flatnonzero(centred & near_zero),
        )

    def apply(self, table: harness.Features) -> harness.Features:
        from scipy.sparse import csr_array

        if len(table.names) != len(self.gain):
            raise harness.InputError(
                f"the model knows {len(self.gain)} features, and these rows have {len(table.names)}"
            )
        if not self.centre.any() and (self.gain == 1).all() and (table.values == 1).all():
            return table
        columns, filled = table.columns, self.zero_filled
        centre = self.centre.copy()
        centre[filled] = 0
        clipped = np.clip(table.values, self.low[columns], self.high[columns])
        matrix = table.to_scipy()
        matrix.data = ((clipped - centre[columns]) * self.gain[columns]).astype(np.float32)
        if len(filled):
            shifts = np.tile((self.centre * self.gain)[filled].astype(np.float32), len(table))
            starts = np.arange(len(table) + 1) * len(filled)
            matrix = matrix - csr_array((shifts, np.tile(filled, len(table)), starts), matrix.shape)
        matrix.eliminate_zeros()
        return replace(table, starts=matrix.indptr, columns=matrix.indices, values=matrix.data)
