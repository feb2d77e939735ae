"""Public data sets: found under $HARNESS_DATA, or else downloaded once into the cache."""

import os
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from pathlib import Path

import harness
from harness.data.cache import cache_folder

_CHUNK_BYTES = 1 << 16


@dataclass(frozen=True, kw_only=True)
class Archive:
    url: str
    #: Such as "sha256:50d2...".
    checksum: str
    #: The folder inside the zip file, and the files in it that are used. The first is the one that matters.
    folder: str
    files: tuple[str, ...]
    terms: str

    @property
    def name(self) -> str:
        return self.url.rpartition("/")[2]


def find_or_download(archive: Archive, own_name: str) -> Path:
    """The folder that holds the archive's files. In $HARNESS_DATA it may be called `own_name`."""
    root = Path(os.environ["HARNESS_DATA"]).expanduser() if os.environ.get("HARNESS_DATA") else None
    entry = cache_folder() / "downloads" / f"{archive.folder}-{archive.checksum[-16:]}"
    by_hand = [root / own_name, root / archive.folder] if root else []
    for folder in by_hand:
        if (folder / archive.files[0]).exists():
            return folder
    try:
        if not all((entry / name).exists() for name in archive.files):
            entry.mkdir(parents=True, exist_ok=True)
            _fetch(archive, root, entry)
        # The cache drops what was used longest ago.
        os.utime(entry)
    except (OSError, ValueError, zipfile.BadZipFile) as error:
        place = root or "a folder, and set $HARNESS_DATA to that folder"
        raise harness.InputError(
            f"Could not get {archive.name}: {_cause(error)}. Download {archive.url} yourself and put it in "
            f"{place}. If you unpack it there, {archive.folder}/{archive.files[0]} is read as it is."
        ) from None
    return entry


def _fetch(archive: Archive, root: Path | None, entry: Path) -> None:
    import pooch
    from pooch.hashes import hash_matches

    with tempfile.TemporaryDirectory(dir=entry) as scratch:
        if root is None or not (path := root / archive.name).exists():
            print(f"Downloading {archive.url}\n{archive.terms}", file=sys.stderr)
            path = Path(scratch, archive.name)
            download = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=_CHUNK_BYTES)
            download(archive.url, str(path), None)
        if not hash_matches(str(path), archive.checksum):
            raise ValueError(f"its checksum is not {archive.checksum}, so it is damaged or was replaced")
        with zipfile.ZipFile(path) as zipped:
            for member in zipped.namelist():
                folder, _, name = member.partition("/")
                if folder == archive.folder and (name in archive.files or name.startswith("README")):
                    # Each file appears whole or not at all.
                    Path(zipped.extract(member, scratch)).replace(entry / Path(name).name)
    if not (entry / archive.files[0]).exists():
        raise ValueError(f"it has no {archive.folder}/{archive.files[0]}")


def _cause(error: Exception) -> str:
    # The text of a failed connection is several nested exceptions long.
    return "there is no connection to the server" if "Max retries" in str(error) else str(error)
