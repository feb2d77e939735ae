"""Writes a plugin package that installs, passes its checks and runs with no edits."""

import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from harness.errors import InputError
from harness.plugin.algorithm import Algorithm
from harness.plugin.registry import Registry

_CORE = Path(__file__).parents[1]


def write_package(name: str, parent: Path, cython: bool) -> None:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", name) or len(name) > 60:
        raise InputError(
            f"'{name}' cannot name a plugin. Use up to 60 letters, digits, _ and -, from a letter on."
        )
    folder = parent / name
    if folder.exists():
        raise InputError(f"{folder} exists already, and is left alone.")
    if taken := [each.origin for each in Registry().all(Algorithm) if each.name == name]:
        raise InputError(f"the name '{name}' is taken by {taken[0]}.")

    words = re.split("[-_]", name)
    module = "_".join([*words, "plugin"]).lower()
    templates = {
        "pyproject.toml": "pyproject.toml",
        "README.md": "README.md",
        ".gitignore": "gitignore",
        "suite.yaml": "suite.yaml",
        "tests/test_contract.py": "test_contract.py",
        f"src/{module}/__init__.py": "cython_algorithm.py" if cython else "algorithm.py",
    }
    if cython:
        templates |= {
            "setup.py": "setup.py",
            "MANIFEST.in": "MANIFEST.in",
            f"src/{module}/_kernel.pyx": "kernel.pyx",
        }
    environment = Environment(
        loader=PackageLoader("harness.scaffold"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    facts = {
        "name": name,
        "module": module,
        "cython": cython,
        "cls": "".join(map(str.title, words)) + "Algorithm",
    }
    files = {
        path: environment.get_template(f"{source}.jinja").render(facts) for path, source in templates.items()
    }

    copies = {".github/workflows/harness.yaml": _CORE / "regression" / "workflow.yaml"}
    if cython:
        # pip builds in an environment of its own, which cannot see the installed harness.
        shared = [*(_CORE / "native").glob("*.pxd"), _CORE / "native" / "build.py"]
        copies |= {f"include/harness/native/{path.name}": path for path in shared}
    for path, text in (files | {path: source.read_text("utf-8") for path, source in copies.items()}).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, "utf-8")
