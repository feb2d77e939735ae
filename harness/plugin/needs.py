"""What a plugin may need from the data."""

from collections.abc import Iterable
from typing import Literal

from harness.data.ratings import Ratings

Need = Literal["ratings", "times", "ids", "features"]


def unmet_need(needs: Iterable[Need], rows: Ratings) -> str | None:
    """Why these rows will not do, or None if they will."""
    catalog = rows.catalog
    features = (rows.features, catalog.user_features, catalog.item_features)
    offered: dict[Need, tuple[bool, str]] = {
        "ratings": (catalog.feedback != "implicit", "ratings, and the data is implicit feedback"),
        "times": (rows.times is not None, "times, and the data has none"),
        "ids": (catalog.has_ids, "user and item ids, and the data is a plain feature table"),
        "features": (any(table is not None for table in features), "features, and the data has none"),
    }
    return next((f"it needs {offered[need][1]}" for need in needs if not offered[need][0]), None)
