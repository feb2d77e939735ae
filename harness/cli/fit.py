"""`harness fit`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli.options import Settings, Threads, parameters_from
from harness.cli.read_options import with_read_options
from harness.cli.run import suite_for
from harness.errors import InputError, suggest

if TYPE_CHECKING:
    from harness.suite.resolved import Suite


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
        results = load_results(source, tallies=False)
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
