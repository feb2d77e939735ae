"""The outside names of users, items and features, kept apart from their row numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from harness.data.columns import check_starts, freeze_columns
from harness.data.stored import Stored


@dataclass(frozen=True, eq=False)
class Ids(Stored):
    """A sequence of texts in Arrow's layout: number n is the UTF-8 in `text[starts[n]:starts[n + 1]]`."""

    text: NDArray[np.uint8]
    starts: NDArray[np.int64]

    def __post_init__(self) -> None:
        freeze_columns(self, text=np.uint8, starts=np.int64)
        check_starts(self.starts, len(self.text))

    @classmethod
    def of(cls, names: Iterable[object]) -> Self:
        encoded = [str(name).encode() for name in names]
        return cls(np.frombuffer(b"".join(encoded), np.uint8), np.cumsum([0, *map(len, encoded)]))

    @classmethod
    def from_arrow(cls, names: Any) -> Self:
        """From a pyarrow array of text, without nulls."""
        import pyarrow as pa

        names = names.cast(pa.large_string())
        if not len(names):
            return cls.of([])
        _, starts, text = names.buffers()
        starts = np.frombuffer(starts, np.int64)[names.offset : names.offset + len(names) + 1]
        return cls(np.frombuffer(text, np.uint8)[starts[0] : starts[-1]], starts - starts[0])

    def to_arrow(self) -> Any:
        import pyarrow as pa

        return pa.LargeStringArray.from_buffers(len(self), pa.py_buffer(self.starts), pa.py_buffer(self.text))

    def __len__(self) -> int:
        return len(self.starts) - 1

    def __getitem__(self, number: int) -> str:
        number = range(len(self))[number]
        return self.text[self.starts[number] : self.starts[number + 1]].tobytes().decode()

    def __iter__(self) -> Iterator[str]:
        text = self.text.tobytes()
        return (text[start:stop].decode() for start, stop in pairwise(self.starts.tolist()))
