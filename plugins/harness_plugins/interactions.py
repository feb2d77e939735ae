"""Any kind of feedback as interactions, for the models that rank."""

from dataclasses import replace

import numpy as np

import harness
from harness.data.repeats import one_per_pair


def lack_of_interactions(rows: harness.Ratings) -> str | None:
    if rows.catalog.feedback == "labels" and not rows.values.any():
        return "it needs interactions, and every label is 0"
    return None


def interactions(rows: harness.Ratings) -> harness.Ratings:
    """One row for each pair that has met, with its strength. A rating, or a label of 1, has strength 1."""
    if rows.catalog.feedback == "labels":
        rows = rows.take(rows.values > 0)
    if rows.catalog.feedback != "implicit":
        rows = replace(rows, values=np.ones(len(rows), np.float32))
    return one_per_pair(rows, "sum")
