"""One more user and one more item than the data has, with no rows. Every unknown id is mapped to them.

Models need nothing special for that: they must already answer for users and items that have no rows.
"""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from harness.data.features import Features
from harness.data.ids import Ids
from harness.data.ratings import Ratings

Table = TypeVar("Table", Ids, Features)


def with_spares(ratings: Ratings) -> Ratings:
    catalog = ratings.catalog
    catalog = replace(
        catalog,
        user_ids=with_empty_row(catalog.user_ids),
        item_ids=with_empty_row(catalog.item_ids),
        user_features=None if catalog.user_features is None else with_empty_row(catalog.user_features),
        item_features=None if catalog.item_features is None else with_empty_row(catalog.item_features),
    )
    return replace(ratings, catalog=catalog)


def with_empty_row(table: Table) -> Table:
    return replace(table, starts=np.append(table.starts, table.starts[-1]))
