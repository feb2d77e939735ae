"""`harness fit` and `harness recommend`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from harness.cli.options import PluginFiles, Settings, Threads, parameters_from
from harness.cli.read_options import with_read_options
from harness.cli.run import suite_for
from harness.errors import InputError, suggest

if TYPE_CHECKING:
    from harness.suite.resolved import Suite

_USERS_AT_A_TIME = 20_000


@with_read_options
def fit(
    source: Annotated[
        Path, typer.Argument(metavar="RUN|SUITE|FILE", help="A run's folder, a suite, or a file of ratings.")
    ],
    algorithm: Annotated[
        str | None,
        typer.Option(help="A label in the suite, or a registered name.", show_default="the winner"),
    ] = None,
    settings: Settings = None,
    dataset: Annotated[str | None, typer.Option(help="Which data set, if there are several.")] = None,
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("model.harness"),
    threads: Threads = None,
    *,
    read_options: dict[str, Any],
) -> None:
    """Train the winner of a run, or a named algorithm, on all the data, and save the model."""
    from harness.api.arguments import runtime_of
    from harness.api.model_file import check_replaceable
    from harness.api.recommender import train_recommender
    from harness.evaluation.settings import Procedure
    from harness.execution.loading import data_fingerprint, load_dataset
    from harness.plugin.algorithm import Algorithm
    from harness.plugin.faults import plugin_faults
    from harness.suite.default import IN_MEMORY
    from harness.suite.load import choose, with_default_metrics

    check_replaceable(out)
    suite, algorithm, fingerprints = _suite_and_label(source, algorithm, dataset, read_options)
    datasets = {chosen.label: chosen for chosen in suite.datasets}
    if dataset is None and len(datasets) > 1:
        raise InputError(f"{source} has several data sets. Give --dataset, one of: {', '.join(datasets)}.")
    if dataset is not None and dataset not in datasets:
        raise InputError(f"{source} has no data set '{dataset}'. {suggest(dataset, datasets)}")

    use, parameters, procedure = algorithm, parameters_from(settings), Procedure()
    if row := next((row for row in suite.algorithms if row.label == algorithm), None):
        tune = {key: values for key, values in row.procedure.tune.items() if key not in parameters}
        use, procedure = row.registered.name, row.procedure.model_copy(update={"tune": tune})
        parameters = row.plugin.model_dump(mode="json", exclude_unset=True) | parameters
    plugin = choose(suite.registry, Algorithm, use, parameters).plugin

    runtime = runtime_of(suite.settings.seed, threads)
    chosen = datasets[dataset or next(iter(datasets))]
    if getattr(chosen.plugin, "path", Path()).name == IN_MEMORY.name:
        raise InputError(f"{source} ran on data in memory. Train on it in Python: harness.fit('{use}', data)")
    data = load_dataset(chosen, runtime)
    if fingerprints and fingerprints[chosen.label] != data_fingerprint(data):
        typer.echo(
            f"'{chosen.label}' has changed since that run, whose scores are for the earlier rows.", err=True
        )
    ratings = data.ratings
    # Tuning looks ahead in time if the comparison did.
    by_time = all("times" in split.plugin.needs for split in suite.splits if split.runs_on(chosen.label))
    procedure = procedure.model_copy(update={"by_time": by_time and ratings.times is not None})
    offered = with_default_metrics(suite, [ratings.catalog.feedback]).metrics
    metrics = {each.label: each.plugin for each in (row.measured_by(offered) if row else offered)}
    typer.echo(f"Training {algorithm} on all {len(ratings):,} rows.", err=True)
    with plugin_faults():
        recommender = train_recommender(use, plugin, procedure, metrics, ratings, runtime)
    recommender.save(out)
    typer.echo(f"Wrote {out}")


def _suite_and_label(
    source: Path, algorithm: str | None, dataset: str | None, read_options: dict[str, Any]
) -> tuple["Suite", str, dict[str, str]]:
    """With the fingerprint of each data set that the run saw, if `source` is a run."""
    from harness.report.leaderboard import winner
    from harness.results.files import RESULTS_FILE, load_results
    from harness.suite.document import Document
    from harness.suite.load import resolve

    if source.name == RESULTS_FILE or (source / RESULTS_FILE).exists():
        if read_options:
            raise InputError(
                f"{source} is a run, whose data is read as it was then. Leave out the reading options."
            )
        results = load_results(source)
        suite = resolve(Document(results.suite, str(source)), source)
        return (
            suite,
            algorithm or winner(results, dataset),
            {each.name: each.fingerprint for each in results.datasets},
        )
    if algorithm is None:
        raise InputError(
            f"{source} is not a run, so it has no winner. Give --algorithm, or `harness run` it first."
        )
    return suite_for(source, read_options)[0], algorithm, {}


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
    from harness.report.escaping import spreadsheet_text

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
        for first in range(0, len(users), _USERS_AT_A_TIME):
            lists = recommender.recommend(
                users[first : first + _USERS_AT_A_TIME], n, exclude_seen=not keep_seen
            )
            for column in ("user", "item"):
                lists[column] = lists[column].astype("category").map(spreadsheet_text)
            lists.to_csv(stream, header=not first, index=False, float_format="%.6g", lineterminator="\n")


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
        return file.read(20) in (b"", b"user,rank,item,score")
