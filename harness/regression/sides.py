"""The two sides of the gate, each copied, built and run apart from the user's checkout."""

import subprocess
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from harness.errors import InputError
from harness.regression.checkout import Repository
from harness.regression.environment import BuildError, Environment, find_project, relocated
from harness.regression.messages import Briefing, Greeting, Request
from harness.results.records import Record, Results, Trial
from harness.suite.bundled import find_suite

Message = TypeVar("Message", bound=Record)


class SideError(RuntimeError):
    """A side cannot be built or run."""

    def __init__(self, side: "Side", cause: str) -> None:
        super().__init__(f"{side.label} {cause}")
        #: A broken working tree is a failure. A broken base leaves nothing to compare with.
        self.exit_status = 3 if side.commit else 1


@dataclass(frozen=True)
class Side:
    label: str
    #: None for the working tree.
    commit: str | None
    folder: Path

    @property
    def checkout(self) -> Path:
        return self.folder / "checkout"

    def build(self, repository: Repository, project: Path | None) -> Environment:
        if self.commit:
            repository.copy_commit(self.commit, self.checkout)
        else:
            repository.copy_working_tree(self.checkout)
        environment = Environment.create(self.folder / "venv", repository.root, self.checkout)
        try:
            if project:
                environment.install(relocated(project, repository.root, self.checkout))
        except BuildError as error:
            raise SideError(self, f"does not build:\n{error}") from error
        return environment


@contextmanager
def samplers(
    suite: Path, ref: str, project: Path | None, threads: int | None, note: Callable[[str], None]
) -> Iterator[tuple["Sampler", "Sampler"]]:
    """Of the base and of the working tree, each built in a temporary folder."""
    file = find_suite(suite).resolve()
    # A bundled suite, or one kept outside any repository, gates the repository that the user is in.
    start = file.parent if suite.is_file() and Repository.around(file.parent) else Path.cwd().resolve()
    if (repository := Repository.around(start)) is None:
        raise InputError(f"neither {suite} nor the current folder is in a git repository.")
    root, commit = repository.root, repository.commit(ref)
    if project and find_project(project.resolve(), root) != project.resolve():
        raise InputError(f"--project {project}: not a folder in {root} with a pyproject.toml or setup.py.")
    project = project.resolve() if project else find_project(start, root)
    note(f"Building {project} for both sides." if project else f"Copying {root}; no package to build.")

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="harness-gate-"))).resolve()
        # Folders with names of one length, since even the length of a path shifts a process's memory.
        sides = (
            Side("the working tree", None, folder / "new"),
            Side(f"{ref} ({commit[:10]})", commit, folder / "old"),
        )
        with ThreadPoolExecutor() as builders:
            environments = list(builders.map(lambda side: side.build(repository, project), sides))
        started = []
        for side, environment in zip(sides, environments, strict=True):
            briefing = Briefing(suite=file, original=root, checkout=side.checkout, threads=threads)
            started.append(stack.enter_context(closing(Sampler(side, environment, briefing))))
        new, base = started
        yield base, new


class Sampler:
    """A side's long-lived process. Its own copy of the harness plans the suite and runs the trials."""

    def __init__(self, side: Side, environment: Environment, briefing: Briefing) -> None:
        self.label = side.label
        self._side = side
        self._process = subprocess.Popen(
            [environment.python, "-P", "-m", "harness.regression.sampler", briefing.model_dump_json()],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment.variables,
            process_group=0,  # Ctrl-C goes to the gate alone.
        )

    def plan(self) -> Results:
        """Waits until the data is loaded. Call it once, first."""
        greeting = self._receive(Greeting)
        if greeting.plan:
            return greeting.plan
        if self._side.commit:
            raise SideError(self._side, f"cannot run the suite: {greeting.error}")
        raise InputError(greeting.error)

    def run(self, request: Request) -> Trial:
        assert self._process.stdin is not None
        with suppress(OSError):  # A dead process shows below, as the end of its answers.
            self._process.stdin.write(request.model_dump_json().encode() + b"\n")
            self._process.stdin.flush()
        return self._receive(Trial)

    def close(self) -> None:
        with suppress(OSError), self._process:
            self._process.terminate()

    def _receive(self, kind: type[Message]) -> Message:
        assert self._process.stdout is not None
        if not (line := self._process.stdout.readline()):
            raise SideError(self._side, f"stopped with status {self._process.wait()}.")
        try:
            return kind.model_validate_json(line)
        except ValidationError as error:
            raise SideError(
                self._side, "has a release of recsys-harness that this gate cannot drive."
            ) from error
