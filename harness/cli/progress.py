"""Shows a run as it goes: bars on a terminal, and plain lines in a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Column

from harness.execution.run import Observer
from harness.report.formats import counted
from harness.results.records import DatasetRecord, Trial


class _Log(Console):
    def on_broken_pipe(self) -> None:
        """The run goes on when nobody reads its progress any more."""
        self.quiet = True


@contextmanager
def watching() -> Iterator[Observer]:
    console = _Log(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    if not console.is_interactive:
        yield _Lines(console)
        return
    columns = (
        TextColumn("{task.description}", markup=False, table_column=Column(no_wrap=True, ratio=2)),
        BarColumn(None, table_column=Column(ratio=1)),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    # Redrawn seldom, since it takes time from the cores that are being measured.
    with Progress(*columns, console=console, transient=True, expand=True, refresh_per_second=4) as bars:
        yield _Bars(bars)


def _title(trial: Trial) -> str:
    repeat = f" repeat {trial.repeat}" if trial.repeat else ""
    return f"{trial.dataset} {trial.split} fold {trial.fold}{repeat}: {trial.algorithm}"


def _outcome(trial: Trial) -> str:
    if trial.status != "ok":
        return ": ".join([trial.status, *(trial.error or "").splitlines()[:1]])
    scores = [f"{name} {score:.4f}" for name, score in trial.metrics.items() if score is not None]
    return ", ".join([*scores[:1], f"fit {trial.fit_seconds:.3g} s", *["cached"] * trial.cached])


class _Lines(Observer):
    def __init__(self, console: Console) -> None:
        self._console = console
        self._said: set[str] = set()
        self._numbers = count(1)
        self._total = 0

    def note(self, message: str) -> None:
        if message not in self._said:
            self._said.add(message)
            self._console.print(message)

    def loaded(self, dataset: DatasetRecord) -> None:
        sizes = counted(dataset.ratings, "row")
        # A plain feature table has one item, which stands for none.
        if dataset.items > 1:
            sizes += f", {counted(dataset.users, 'user')}, {counted(dataset.items, 'item')}"
        self._console.print(f"{dataset.name}{' (synthetic)' if dataset.synthetic else ''}: {sizes}")
        for note in dataset.notes:
            self._console.print(f"  {note}", style="dim")

    def planned(self, trials: int, jobs: int, threads: int) -> None:
        self._total = trials
        self._console.print(
            f"{counted(trials, 'trial')}, {jobs} at a time, on {counted(threads, 'thread')} each"
        )

    def finished(self, trial: Trial) -> None:
        self._console.print(f"[{next(self._numbers)}/{self._total}] {_title(trial)}: {_outcome(trial)}")


class _Bars(_Lines):
    def __init__(self, bars: Progress) -> None:
        super().__init__(bars.console)
        self._bars = bars
        self._overall = bars.add_task("Loading data", total=None)
        self._running: dict[str, TaskID] = {}

    def planned(self, trials: int, jobs: int, threads: int) -> None:
        super().planned(trials, jobs, threads)
        self._bars.update(self._overall, description="Trials", total=trials)

    def started(self, trial: Trial) -> None:
        epochs = trial.parameters.get("epochs")
        total = epochs if isinstance(epochs, int) else None
        self._running[_title(trial)] = self._bars.add_task(_title(trial), total=total)

    def epoch(self, trial: Trial, number: int) -> None:
        self._bars.update(self._running[_title(trial)], completed=number)

    def finished(self, trial: Trial) -> None:
        if (bar := self._running.pop(_title(trial), None)) is not None:
            self._bars.remove_task(bar)
        if trial.status not in ("ok", "interrupted"):
            self._console.print(f"{_title(trial)}: {_outcome(trial)}", style="red")
        self._bars.advance(self._overall)
