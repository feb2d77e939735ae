"""`harness recommend`."""

import csv
import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TextIO

import typer

from harness.cli.options import PluginFiles
from harness.errors import InputError

_USERS_AT_A_TIME = 20_000
_HEADER = "user,rank,item,score"


def recommend(
    model: Annotated[Path, typer.Argument(help="A file that `harness fit` or `save` wrote.")],
    users: Annotated[
        list[str] | None,
        typer.Option("--user", "-u", help="A user's id; repeat it for more.", show_default="all"),
    ] = None,
    n: Annotated[int, typer.Option("-n", "--top", min=1, help="Items for each user.")] = 10,
    keep_seen: Annotated[
        bool, typer.Option("--keep-seen", help="Also offer items that the user has.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(help="The CSV file to write.", show_default="standard output")
    ] = None,
    plugins: PluginFiles = None,
) -> None:
    """Write each user's top-N items as CSV, in your own ids."""
    from harness.api.recommender import load_model
    from harness.data.reading import id_numbers
    from harness.plugin.faults import plugin_faults

    recommender = load_model(model, plugins or ())
    if out is not None and out.exists() and not _holds_recommendations(out):
        raise InputError(f"{out} exists and holds something else, so it is left alone. Choose another name.")
    for user, number in zip(users or [], id_numbers(recommender.catalog.user_ids, users or []), strict=True):
        if number < 0:
            typer.echo(
                f"The model does not know the user '{user}', who gets the list for a new user.", err=True
            )
    users = users or recommender.users
    with _output(out) as stream:
        stream.write(f"{_HEADER}\n")
        for first in range(0, len(users), _USERS_AT_A_TIME):
            with plugin_faults():
                lists = recommender.recommend(
                    users[first : first + _USERS_AT_A_TIME], n, exclude_seen=not keep_seen
                )
            stream.write(_as_csv(lists))


def _as_csv(lists: Any) -> str:
    from harness.report.escaping import spreadsheet_text

    users, ranks, items, scores = (lists[name].to_numpy().tolist() for name in _HEADER.split(","))
    as_text, text = cache(spreadsheet_text), io.StringIO()
    rows = zip(map(as_text, users), ranks, map(as_text, items), map("{:.6g}".format, scores), strict=True)
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


@contextmanager
def _output(path: Path | None) -> Iterator[TextIO]:
    """A file is replaced only once the new one is whole."""
    from harness.data.durable import replacing

    if path is None:
        yield sys.stdout
        return
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as stream:
        yield stream


def _holds_recommendations(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_HEADER)) in (b"", _HEADER.encode())
