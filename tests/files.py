"""Writing small files, and seeing what the reader makes of them."""

import pytest

from harness.data.reading import ReadOptions, read


def triples(rows):
    """Each row of Data or Ratings as (user id, item id, value)."""
    rows = getattr(rows, "ratings", rows)
    users, items = list(rows.catalog.user_ids), list(rows.catalog.item_ids)
    return [
        (users[u], items[i], float(str(v)))
        for u, i, v in zip(rows.users, rows.items, rows.values, strict=True)
    ]


def feature_rows(features):
    """Each row as a dict of names and values."""
    return [
        {features.names[n]: float(value) for n, value in enumerate(row) if value}
        for row in features.to_scipy().toarray()
    ]


def written(folder, name, content):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture
def load(tmp_path):
    """Reads text or bytes as if it were a file."""

    def load(content, name="ratings.csv", **options):
        return read(written(tmp_path, name, content), ReadOptions(**options))

    return load
