"""From the ids that a caller gives to row numbers, and back."""

from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from harness.data import reading
from harness.data.ids import Ids

# The reader's way is quicker for each id, but starts with a pass over all the known ones.
_FEW_IDS = 100


class Lookup:
    """The last of the ids is the spare, which stands for every unknown one."""

    def __init__(self, ids: Ids) -> None:
        self._ids = ids
        self.spare = len(ids) - 1

    def numbers(self, column: Any) -> NDArray[np.int32]:
        if len(column) <= _FEW_IDS and None not in (found := [self._number(value) for value in column]):
            return np.array(found, np.int32)
        numbers = reading.id_numbers(self._ids, column)
        return np.where(numbers < 0, np.int32(self.spare), numbers)

    def _number(self, value: object) -> int | None:
        """None where it takes the reader to say, since the id may be spelt in another way."""
        if type(value) is bool or not isinstance(value, (str, int, np.integer)):
            return None
        text = str(value)
        if (number := self._by_text.get(text)) is not None:
            return number
        is_plain = text.isascii() and "." not in text and text == text.strip()
        return self.spare if is_plain and self._all_plain else None

    @cached_property
    def labels(self) -> Any:
        """The ids as a pandas array."""
        return self._ids.to_arrow().to_pandas().array

    @cached_property
    def _by_text(self) -> dict[str, int]:
        return dict(zip(self._ids, count()))

    @cached_property
    def _all_plain(self) -> bool:
        text = self._ids.text.tobytes()
        return text.isascii() and b"." not in text
