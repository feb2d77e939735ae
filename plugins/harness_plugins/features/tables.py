"""Ways to make and join tables of features."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

import harness


def labelled(group: str, ids: harness.Ids) -> harness.Ids:
    """Each id as a feature's name: `group=id`."""
    prefix = np.frombuffer(f"{group}=".encode(), np.uint8)
    starts = ids.starts + len(prefix) * np.arange(len(ids) + 1)
    prefixes = starts[:-1, None] + np.arange(len(prefix))
    text = np.empty(starts[-1], np.uint8)
    is_id = np.ones(len(text), bool)
    text[prefixes], is_id[prefixes] = prefix, False
    text[is_id] = ids.text
    return harness.Ids(text, starts)


def joined_names(parts: Sequence[harness.Ids]) -> harness.Ids:
    text = np.concatenate([np.empty(0, np.uint8), *(part.text for part in parts)])
    return harness.Ids(text, np.concatenate([[0], *(np.diff(part.starts) for part in parts)]).cumsum())


def one_group(
    group: str,
    names: harness.Ids,
    starts: NDArray[np.int64],
    columns: NDArray[np.int32],
    values: NDArray[np.float32],
) -> harness.Features:
    groups = np.zeros(len(names), np.int32)
    return harness.Features(
        starts=starts, columns=columns, values=values, names=names, groups=groups, group_names=(group,)
    )


def one_hot(
    group: str, names: harness.Ids, columns: NDArray[np.int32], known: NDArray[np.bool_]
) -> harness.Features:
    """One feature a row, and none where `known` is false."""
    starts = np.concatenate(([0], known.cumsum()))
    return one_group(group, names, starts, columns[known], np.ones(starts[-1], np.float32))


def side_by_side(tables: Sequence[harness.Features], n_rows: int) -> harness.Features:
    """The features of all the tables, numbered in turn."""
    from scipy import sparse

    if len(tables) == 1:
        return tables[0]
    if not tables:
        none = np.empty(0, np.int32)
        starts, names = np.zeros(n_rows + 1, np.int64), harness.Ids.of([])
        return harness.Features(
            starts=starts,
            columns=none,
            values=np.empty(0, np.float32),
            names=names,
            groups=none,
            group_names=(),
        )
    matrix = sparse.hstack([table.to_scipy() for table in tables], "csr")
    first_groups = np.cumsum([0, *(len(table.group_names) for table in tables)])
    groups = (table.groups + first for table, first in zip(tables, first_groups, strict=False))
    return harness.Features(
        starts=matrix.indptr,
        columns=matrix.indices,
        values=matrix.data,
        names=joined_names([table.names for table in tables]),
        groups=np.concatenate(list(groups)),
        group_names=tuple(name for table in tables for name in table.group_names),
    )
