"""Reads plain delimited text and tables."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from harness.data.features import Features
from harness.data.ids import Ids
from harness.data.loaded import Data, Fold
from harness.data.ratings import SECOND, Catalog, Ratings
from harness.data.reading.options import ReadOptions
from harness.data.repeats import settle


def _table(source: Any) -> Any:
    if isinstance(source, str | Path):
        with Path(source).open() as file:
            line = file.readline()
        separator = next(mark for mark in ("::", "\t", ";", ",", " ") if mark in line)
        source = pd.read_csv(source, sep=separator, dtype=str, header=0 if "user" in line.lower() else None)
    return source.set_axis(range(source.shape[1]), axis=1)


def read(source: Any, options: ReadOptions | None = None, runtime: Any = None) -> Data:
    test = options and options.test
    first = _table(source)
    table = pd.concat([first, _table(test)]) if test else first
    (users, user_ids), (items, item_ids) = (pd.factorize(table[n].astype(str)) for n in (0, 1))
    rows = Ratings(
        users=users,
        items=items,
        values=table[2].astype(float) if 2 in table else np.ones(len(table)),
        times=times_of(table[3]) if 3 in table else None,
        catalog=Catalog(
            user_ids=Ids.of(user_ids), item_ids=Ids.of(item_ids), feedback="ratings" if 2 in table else "implicit"
        ),
    )
    if test:
        train = np.arange(len(rows)) < len(first)
        return Data(rows, (Fold(train, ~train),))
    policy: Any = "latest" if 2 in table else "sum"
    settled = settle(rows, policy)
    return Data(settled, history=None if settled is rows else rows, repeat_policy=policy)


def id_numbers(ids: Ids, values: Any) -> Any:
    return pd.Index(list(ids)).get_indexer([str(value) for value in values]).astype(np.int32)


def times_of(values: Any) -> Any:
    try:
        return pd.Series(values).astype(str).astype(np.int64).to_numpy() * SECOND
    except ValueError:
        return pd.to_datetime(pd.Series(values), utc=True).dt.as_unit("us").astype(np.int64).to_numpy()


def context_of(table: Any, like: Features) -> Features:
    raise NotImplementedError
