"""Builds every .pyx file as an extension. All other settings are in pyproject.toml."""

import os
import runpy
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

BUILD = runpy.run_path("harness/native/build.py")
# Cython's memoryview support is compiled once here, not once per kernel.
SHARED = "harness.native._cython_support"

sources = {SHARED: []} | {
    ".".join(path.relative_to(root).with_suffix("").parts): [path.as_posix()]
    for root in (".", "plugins", "datasets")
    for path in sorted(Path(root).glob("harness*/**/*.pyx"))
}

setup(
    ext_modules=cythonize(
        [
            Extension(name, files, extra_compile_args=BUILD["COMPILE_FLAGS"])
            for name, files in sources.items()
        ],
        build_dir="build/cython",
        compiler_directives=BUILD["CYTHON_DIRECTIVES"],
        include_path=[".", "plugins", "datasets"],
        shared_utility_qualified_name=SHARED,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
