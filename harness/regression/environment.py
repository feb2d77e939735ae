"""One side's virtual environment: its own build of the project, on top of the caller's packages."""

import os
import site
import subprocess
import sys
import sysconfig
import tomllib
import venv
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import InputError

_LOG_LINES = 25


class BuildError(RuntimeError):
    """The project does not build or install. The message ends with the builder's own output."""


def relocated(path: Path, original: Path, copy: Path) -> Path:
    """Where `path` is in a copy of the folder `original`. A path outside that folder stays where it is."""
    path = path.resolve()
    return copy / path.relative_to(original) if path.is_relative_to(original) else path


def find_project(start: Path, root: Path) -> Path | None:
    """The nearest folder that holds a Python package, from `start` up to the repository's `root`."""
    for folder in (start, *start.parents):
        if folder.is_relative_to(root) and ((folder / "setup.py").exists() or _declares_package(folder)):
            return folder
    return None


def _declares_package(folder: Path) -> bool:
    if not (file := folder / "pyproject.toml").exists():
        return False
    try:
        return bool(tomllib.loads(file.read_text("utf-8")).keys() & {"project", "build-system"})
    except ValueError as error:
        raise InputError(f"{file}: {error}") from error


@dataclass(frozen=True)
class Environment:
    folder: Path

    @classmethod
    def create(cls, folder: Path, original: Path, copy: Path) -> "Environment":
        """Sees all that this interpreter sees, but with the files of `copy` in place of those of `original`.

        So a plugin's dependencies, recsys-harness among them, are alike on both sides and need no index.
        """
        venv.create(folder, symlinks=os.name != "nt")
        environment = cls(folder)
        sites = [*site.getsitepackages(), site.getusersitepackages()]
        # The first entry is the folder of the running script, unless Python was told to leave it out.
        entries = sys.path if sys.flags.safe_path else sys.path[1:]
        copied = [(relocated(Path(entry), original, copy), entry) for entry in entries]
        paths = [str(path) if path.exists() else entry for path, entry in copied]
        lines = [f"import sys; sys.path.extend({paths!a})"]
        # Editable installs come into effect through the .pth files of these folders.
        lines += [f"import site; site.addsitedir({entry!a})" for entry in entries if entry in sites]
        (environment._path("purelib") / "inherited.pth").write_text("\n".join(lines), "ascii")
        return environment

    @property
    def python(self) -> str:
        return str(self._path("scripts") / "python")

    @property
    def variables(self) -> dict[str, str]:
        """Without PYTHONPATH: its folders are inherited already, and must come after this side's build."""
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        return variables | {"PATH": os.pathsep.join([str(self._path("scripts")), *os.get_exec_path()])}

    def install(self, project: Path) -> None:
        """Builds here rather than in isolation, so that a kernel may cimport from the installed harness."""
        import build

        try:
            builder = build.ProjectBuilder(project, self.python, self._run)
            self._pip_install(*builder.build_system_requires)
            self._pip_install(*builder.get_requires_for_build("wheel"))
            wheel = builder.build("wheel", self.folder)
        except build.BuildBackendException as error:
            raise BuildError(str(error.exception)) from error
        except (build.BuildException, build.BuildSystemTableValidationError) as error:
            raise BuildError(str(error)) from error
        # The caller has the same version installed, which pip would take for this one.
        self._pip_install("--ignore-installed", "--no-deps", wheel)
        self._pip_install(wheel)

    def _path(self, name: str) -> Path:
        return Path(sysconfig.get_path(name, "venv", {"base": self.folder, "platbase": self.folder}))

    def _pip_install(self, *arguments: str) -> None:
        if arguments:
            self._run([self.python, "-P", "-m", "pip", "install", "--disable-pip-version-check", *arguments])

    def _run(
        self, cmd: Sequence[str], cwd: str | None = None, extra_environ: Mapping[str, str] | None = None
    ) -> None:
        # The copies have no history from which setuptools-scm could work out a version.
        variables = {"SETUPTOOLS_SCM_PRETEND_VERSION": "999", **self.variables, **(extra_environ or {})}
        done = subprocess.run(
            cmd,
            cwd=cwd,
            env=variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )
        if done.returncode:
            raise BuildError("\n".join(done.stdout.splitlines()[-_LOG_LINES:]))
