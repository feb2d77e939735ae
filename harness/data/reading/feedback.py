"""What a column of values is: ratings, counts or labels, or something that is none of them."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from harness.data.reading.cells.arrays import Cells
from harness.data.reading.cells.numbers import to_numbers
from harness.data.reading.log import Log
from harness.data.reading.options import ReadOptions
from harness.errors import InputError

_HIGHEST_STARS = 10
HIGHEST_USUAL_RATING = 100
_USUAL_MARKS = (99, 999, 9999, -99, -999, -9999)
_SAMPLE_ROWS = 100_000


def to_values(cells: Cells, decimal: str | None, options: ReadOptions, implicit: bool) -> NDArray[np.float32]:
    """NaN stands for no value, and a count of 0 is none."""
    values = to_numbers(cells, decimal, options.missing)
    if options.scale:
        low, high = map(np.float32, options.scale)
        cells.refuse(
            (values < low) | (values > high), f"is outside the declared `scale`, {low:g} to {high:g}."
        )
    if implicit:
        cells.refuse(values < 0, "is a negative count. If these are ratings, set `feedback` to ratings.")
        values = np.where(values == 0, np.nan, values)
    return values


def with_feedback(log: Log, what: str, options: ReadOptions, implicit: bool = False) -> Log:
    """Decides what the values are, and refuses those that cannot be ratings. `what` names their column."""
    rows, values, notes = log.rows, log.rows.values, log.notes
    if not len(rows):
        raise InputError(f"{log.source} has no ratings: every row lacks a user, an item or a rating.")
    if options.feedback == "implicit" and not rows.catalog.has_ids:
        raise InputError(
            f"{log.source} is a table of features, and implicit `feedback` needs users and items."
        )
    low, high = values.min(), values.max()
    is_binary = low < high and (high - low <= 1 or not rows.catalog.has_ids or options.feedback == "labels")
    is_binary = is_binary and bool(((values == low) | (values == high)).all())
    feedback = "implicit" if implicit else options.feedback
    if feedback is None:
        if rows.catalog.has_ids and low == high == 1:
            feedback = "implicit"
            notes = [*notes, "Every value is 1, so this is implicit feedback."]
        elif is_binary and not options.scale and ((low, high) == (0, 1) or not rows.catalog.has_ids):
            feedback = "labels"
        else:
            feedback = "ratings"
            if rows.catalog.has_ids and not options.scale:
                _check_plausible(values, low, high, f"{log.source}: {what}")
    if feedback == "labels":
        if not is_binary:
            raise InputError(
                f"{log.source}: labels need exactly two values, and {what} runs from {low:g} to {high:g}."
            )
        values = (values == high).astype(np.float32)
        notes = [*notes, f"The values are labels: {high:g} is positive and {low:g} is negative."]
    catalog = replace(rows.catalog, feedback=feedback, scale=options.scale if feedback == "ratings" else None)
    return replace(log, rows=replace(rows, values=values, catalog=catalog), notes=notes)


def _check_plausible(values: NDArray[np.float32], low: float, high: float, what: str) -> None:
    for extreme in (value for value in (low, high) if abs(value) > _HIGHEST_STARS):
        others = np.abs(values[values != extreme])
        if not len(others) or 4 * others.max() >= abs(extreme):
            continue
        if extreme in _USUAL_MARKS or (others.max() <= _HIGHEST_STARS < len(others)):
            raise InputError(
                f"{what} holds {extreme:g}, far from all other ratings. If it stands for no rating, set "
                f"`missing` to {extreme:g}. If it is a rating, set `scale`; if a count, `feedback`."
            )
    if high <= HIGHEST_USUAL_RATING:
        return
    sample = values[:: len(values) // _SAMPLE_ROWS + 1]
    n_distinct = len(np.unique(sample))
    if (sample == np.rint(sample)).all() and n_distinct > min(20, len(sample) // 2):
        raise InputError(
            f"{what} holds many whole numbers from {low:.0f} to {high:.0f}, which look like ids or counts. "
            "Set `columns` to name the rating, `feedback` to implicit if they are counts, or `scale` if they "
            "are ratings after all."
        )
