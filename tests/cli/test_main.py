import tomllib
from pathlib import Path

from commands import harness_command


def test_the_version_is_the_projects():
    project = tomllib.loads(Path(__file__).parents[2].joinpath("pyproject.toml").read_text())["project"]
    done = harness_command("--version")
    assert (done.returncode, done.stdout) == (0, f"recsys-harness {project['version']}\n")
