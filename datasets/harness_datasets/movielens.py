"""The MovieLens data sets, with what they say about users and films."""

from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
from pydantic import field_validator

import harness
from harness.data import reading
from harness_datasets.download import Archive, find_or_download


class Release(NamedTuple):
    folder: str
    ratings: str
    films: str
    users: str | None
    #: Of the table of films.
    encoding: str
    checksum: str


_DAT, _CSV = ("ratings.dat", "movies.dat"), ("ratings.csv", "movies.csv", None, "utf-8")
_RELEASES = {
    "100k": Release(
        "ml-100k",
        *("u.data", "u.item", "u.user", "latin-1"),
        "sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
    ),
    "1m": Release(
        "ml-1m",
        *_DAT,
        "users.dat",
        "latin-1",
        "sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    ),
    "10m": Release("ml-10M100K", *_DAT, None, "utf-8", "md5:ce571fd55effeba0271552578f2648bd"),
    "20m": Release(
        "ml-20m", *_CSV, "sha256:96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3"
    ),
    "25m": Release(
        "ml-25m", *_CSV, "sha256:8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa"
    ),
    "32m": Release(
        "ml-32m", *_CSV, "sha256:e4a68655d7386b8f95f2f2424b2ff975dfdd15ffd59e0d864a14dca43e99d6ee"
    ),
    "latest-small": Release(
        "ml-latest-small", *_CSV, "sha256:696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436"
    ),
}
_TERMS = (
    "MovieLens belongs to GroupLens at the University of Minnesota, and is for research. Cite Harper and "
    "Konstan (2015) where you use it, imply no endorsement, and make no commercial use of it without "
    "permission. Most releases may not be passed on. The README in the download has the terms in full."
)
# The flags that end each line of u.item.
_GENRES_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy Film-Noir Horror "
    "Musical Mystery Romance Sci-Fi Thriller War Western"
)
# The groups by which MovieLens 1M gives ages.
_AGE_GROUPS = np.array([1, 18, 25, 35, 45, 50, 56])
_CATEGORIES = ("age", "occupation", "region", "year")
_FOLDS_100K = 5


class MovieLens(harness.Dataset):
    """Film ratings collected by GroupLens (Harper and Konstan 2015), for research use."""

    settled = True

    size: Literal["100k", "1m", "1m-notime", "10m", "20m", "25m", "32m", "latest-small"] = harness.parameter(
        "100k", "Which release. In 100k, the split `given` is u1 to u5. 1m-notime is 1m without its times."
    )
    attributes: bool = harness.parameter(
        True, "Whether to load films' genres and years, and users' age, gender, occupation and region."
    )
    mirror: str = harness.parameter(
        "https://files.grouplens.org/datasets/movielens", "Where the zip files are.", pattern="^https?://"
    )
    checksum: str | None = harness.parameter(
        None, "The zip file's checksum, if GroupLens has replaced it.", pattern="^(sha256|md5):[0-9a-fA-F]+$"
    )

    @field_validator("size", mode="before")
    @classmethod
    def _as_people_write_it(cls, size: Any) -> Any:
        return size.lower().removeprefix("ml-") if isinstance(size, str) else size

    def load(self, runtime: harness.Runtime) -> harness.Data:
        size = self.size.removesuffix("-notime")
        release = _RELEASES[size]
        archive = Archive(
            url=f"{self.mirror.rstrip('/')}/ml-{size}.zip",
            checksum=self.checksum or release.checksum,
            folder=release.folder,
            files=tuple(name for name in (release.ratings, release.films, release.users) if name),
            terms=_TERMS,
        )
        folder = find_or_download(archive, f"ml-{self.size}")
        columns = {} if size == self.size else {"columns": {"time": None}}
        scale = 1 if release.users else 0.5, 5
        options = reading.ReadOptions.model_validate({"layout": "rows", "scale": scale} | columns)
        data = reading.read(folder / release.ratings, options, runtime)
        data = replace(data, notes=(f"MovieLens {self.size}, by GroupLens (Harper and Konstan 2015).",))
        if self.attributes:
            data = _with_attributes(data, folder, release, runtime)
        if self.size == "100k":
            # u1.test to u5.test are the fifths of u.data, in order.
            fifth = np.arange(len(data.ratings)) * _FOLDS_100K // len(data.ratings)
            data = replace(
                data, given=tuple(harness.Fold(fifth != n, fifth == n) for n in range(_FOLDS_100K))
            )
        return data


def _with_attributes(
    data: harness.Data, folder: Path, release: Release, runtime: harness.Runtime
) -> harness.Data:
    catalog = data.ratings.catalog
    # A copy made by hand may hold the ratings alone.
    if (path := folder / release.films).exists():
        catalog = replace(catalog, item_features=_films(catalog.item_ids, path, release.encoding, runtime))
    if release.users and (path := folder / release.users).exists():
        catalog = replace(catalog, user_features=_users(catalog.user_ids, path, runtime))
    history = data.history and replace(data.history, catalog=catalog)
    return replace(data, ratings=replace(data.ratings, catalog=catalog), history=history)


def _table(path: Path, encoding: str) -> reading.AttributeTable:
    separator = {".csv": ",", ".dat": "::"}.get(path.suffix, "|")
    return reading.AttributeTable(
        path=path, encoding=encoding, separator=separator, header=separator == ",", categories=_CATEGORIES
    )


def _films(ids: harness.Ids, path: Path, encoding: str, runtime: harness.Runtime) -> harness.Features:
    import pyarrow as pa
    import pyarrow.compute as pc

    table = _table(path, encoding)
    keys, titles, genres, *rest = reading.read_columns(table, runtime).values()
    if rest:
        names = np.array(_GENRES_100K.split())
        flags = np.array([column.cast(pa.int8()) for column in rest[-len(names) :]], np.bool_).T
        genres = pa.array(["|".join(names[row]) for row in flags])
    years = pc.extract_regex(titles, r".*\((?P<year>\d{4})\)").flatten()[0]
    return reading.attributes_of(ids, keys, {"genre": genres, "year": years}, table)


def _users(ids: harness.Ids, path: Path, runtime: harness.Runtime) -> harness.Features:
    import pyarrow as pa
    import pyarrow.compute as pc

    table = _table(path, "latin-1")
    keys, ages, genders, occupations, zip_codes = reading.read_columns(table, runtime).values()
    if path.suffix == ".dat":
        ages, genders = genders, ages
    groups = np.searchsorted(_AGE_GROUPS, ages.cast(pa.int64()), "right") - 1
    columns = {
        "age": pa.array(_AGE_GROUPS[groups]),
        "gender": genders,
        "occupation": occupations,
        "region": pc.utf8_slice_codeunits(zip_codes, 0, 1),
    }
    return reading.attributes_of(ids, keys, columns, table)


@harness.hookimpl
def harness_datasets() -> dict[str, type[harness.Dataset]]:
    return {"movielens": MovieLens}
