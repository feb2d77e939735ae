"""The chosen feature blocks, built from training rows and stored once per user, per item or per row."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

import harness
from harness.native import group_by
from harness_plugins.features.blocks import Block
from harness_plugins.features.rows import RowBlocks
from harness_plugins.features.scaling import Scaling
from harness_plugins.features.tables import labelled, one_group, one_hot, side_by_side

_MOST_EXPANDED_ENTRIES = 300_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class Design(harness.Stored):
    """A row's features are its user's rows of the user tables, its item's likewise, and its own.

    Each table numbers its own features from 0. A table whose blocks were not chosen has no features.
    """

    blocks: tuple[Block, ...]
    #: A row per user with `user=<id>`, empty for a user who has no training rows. Likewise for items.
    user_ids: harness.Features
    item_ids: harness.Features
    #: A row per user: `rated=<item>`, each 1/√(the number of them), then the user's attributes.
    user_table: harness.Features
    #: A row per item: `rater=<user>`, each 1/√(the number of them), then the item's attributes.
    item_table: harness.Features
    rows: RowBlocks

    @classmethod
    def of(cls, train: harness.Ratings, blocks: Collection[Block], runtime: harness.Runtime) -> Self:
        catalog = train.catalog
        user_tables, item_tables = [], []
        if "rated_items" in blocks or "raters" in blocks:
            users, items = _distinct_pairs(train)
            if "rated_items" in blocks:
                user_tables.append(_partners("rated", users, train.n_users, items, catalog.item_ids, runtime))
            if "raters" in blocks:
                item_tables.append(_partners("rater", items, train.n_items, users, catalog.user_ids, runtime))
        if "attributes" in blocks:
            if catalog.user_features is not None:
                user_tables.append(_attributes("user", catalog.user_features, train.user_counts))
            if catalog.item_features is not None:
                item_tables.append(_attributes("item", catalog.item_features, train.item_counts))
        return cls(
            blocks=tuple(blocks),
            user_ids=_identities("user", blocks, catalog.user_ids, train.user_counts),
            item_ids=_identities("item", blocks, catalog.item_ids, train.item_counts),
            user_table=side_by_side(user_tables, train.n_users),
            item_table=side_by_side(item_tables, train.n_items),
            rows=RowBlocks.of(train, blocks),
        )

    def expanded(self, queries: harness.Queries, training: bool = False) -> harness.Features:
        """Every feature of every row: user id, item id, user table, item table, then the row's own.

        This repeats the shared blocks for each row, so it is only for libraries that know no better.
        """
        shared = [
            (self.user_ids, queries.users),
            (self.item_ids, queries.items),
            (self.user_table, queries.users),
            (self.item_table, queries.items),
        ]
        entries = sum(int(np.diff(table.starts)[rows].sum()) for table, rows in shared)
        if entries > _MOST_EXPANDED_ENTRIES:
            raise harness.InputError(
                f"one matrix of the blocks {', '.join(self.blocks)} would have {entries:,} entries, and the "
                f"limit is {_MOST_EXPANDED_ENTRIES:,}. Choose fewer `features`, or use fewer rows."
            )
        tables = [table.take(rows) for table, rows in shared]
        return side_by_side([*tables, self.rows.table(queries, training)], len(queries))

    def matrix(self, queries: harness.Queries, training: bool = False) -> Any:
        """`expanded` as a SciPy CSR matrix, with the 32-bit indexes that most libraries need."""
        from scipy.sparse import csr_matrix

        table = self.expanded(queries, training)
        entries = (table.values, table.columns, table.starts)
        return csr_matrix(entries, (len(table), len(table.names)), copy=True)


def _identities(
    side: Block, blocks: Collection[Block], ids: harness.Ids, counts: NDArray[np.int64]
) -> harness.Features:
    if side not in blocks:
        return side_by_side([], len(ids))
    return one_hot(side, labelled(side, ids), np.arange(len(ids), dtype=np.int32), counts > 0)


def _distinct_pairs(train: harness.Ratings) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    # Only context lets a pair occur twice.
    if train.features is None:
        return train.users, train.items
    users, items = np.divmod(np.unique(train.users * np.int64(train.n_items) + train.items), train.n_items)
    return users.astype(np.int32), items.astype(np.int32)


def _partners(
    group: str,
    owners: NDArray[np.int32],
    n_owners: int,
    partners: NDArray[np.int32],
    partner_ids: harness.Ids,
    runtime: harness.Runtime,
) -> harness.Features:
    starts, (columns,) = group_by(owners, n_owners, [partners], runtime)
    counts = np.diff(starts)
    values = np.repeat((1 / np.sqrt(np.maximum(counts, 1))).astype(np.float32), counts)
    return one_group(group, labelled(group, partner_ids), starts, columns, values)


def _attributes(side: str, table: harness.Features, counts: NDArray[np.int64]) -> harness.Features:
    """Scaled by the users or items with training rows, and named like `item.genre=Drama`."""
    scaled = Scaling.of(table.take(counts > 0)).apply(table)
    return replace(
        scaled,
        names=harness.Ids.of(f"{side}.{name}" for name in table.names),
        group_names=tuple(f"{side}.{name}" for name in table.group_names),
    )
