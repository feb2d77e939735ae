"""A suite's own plugin files, and the modules that they import from beside them."""

import re
import sys
from collections.abc import Sequence
from modulefinder import ModuleFinder
from pathlib import Path
from types import ModuleType

from harness.errors import InputError

# The folders that are on the import path only for the sake of plugin files.
_added: list[str] = []


def open_folders_of(files: Sequence[Path]) -> None:
    """Lets these files import their neighbours, and forgets earlier suites', which may share names."""
    for folder in _added:
        if folder in sys.path:
            sys.path.remove(folder)
        for name, module in list(sys.modules.items()):
            file = getattr(module, "__dict__", {}).get("__file__")
            package = name.partition(".")[0]
            # An editable install of the harness may lie there too.
            if isinstance(file, str) and file.startswith(str(Path(folder, package))) and package != "harness":
                del sys.modules[name]
    _added[:] = dict.fromkeys(str(file.parent) for file in files if str(file.parent) not in sys.path)
    # Last, so that they shadow nothing.
    sys.path.extend(_added)


def _module_name(path: Path) -> str:
    # The prefix keeps a file called, say, random.py from replacing the real module.
    return "harness_file_" + re.sub(r"\W", "_", path.stem)


def refuse_namesakes(files: Sequence[Path]) -> None:
    """A saved model finds its class by the file's name, and would get the other file's."""
    seen: dict[str, Path] = {}
    for file in files:
        if (first := seen.setdefault(_module_name(file), file)) != file:
            raise InputError(f"the plugin files {first} and {file} have the same name. Rename one.")


def import_file(path: Path) -> ModuleType:
    module = ModuleType(_module_name(path))
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    # Compiled afresh, since cached bytecode misses an edit of the same length within the same second.
    exec(compile(path.read_bytes(), path, "exec"), vars(module))
    return module


def neighbours_of(path: Path) -> list[Path]:
    """Found in the code, not by running it, so that an import inside a function counts too."""
    finder = ModuleFinder([str(path.parent)], excludes=["harness"])
    try:
        finder.run_script(str(path))
    except (AttributeError, ImportError, SyntaxError):
        # ModuleFinder cannot follow a folder without __init__.py. Too many files are safer than too few.
        return sorted([*path.parent.glob("*.py"), *path.parent.glob("*/*.py")])
    files = (getattr(module, "__file__", None) for module in finder.modules.values())
    return sorted({Path(file) for file in files if file} - {path})
