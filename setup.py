"""Finds the packages and builds every .pyx file in them. All other settings are in pyproject.toml."""

import os
import runpy
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, find_namespace_packages, setup

ROOTS = [".", "plugins", "datasets"]
BUILD = runpy.run_path("harness/native/build.py")
# Cython's memoryview support is compiled once here, not once per kernel.
SHARED = "harness.native._cython_support"

sources = {SHARED: []} | {
    ".".join(path.relative_to(root).with_suffix("").parts): [path.as_posix()]
    for root in ROOTS
    for path in sorted(Path(root).glob("harness*/**/*.pyx"))
}

setup(
    packages=[name for root in ROOTS for name in find_namespace_packages(root, include=["harness*"])]
    + ["harness_suites"],
    package_dir={
        "harness": "harness",
        "harness_plugins": "plugins/harness_plugins",
        "harness_datasets": "datasets/harness_datasets",
        "harness_suites": "suites",
    },
    ext_modules=cythonize(
        [
            Extension(name, files, extra_compile_args=BUILD["COMPILE_FLAGS"])
            for name, files in sources.items()
        ],
        build_dir="build/cython",
        compiler_directives=BUILD["CYTHON_DIRECTIVES"],
        include_path=ROOTS,
        shared_utility_qualified_name=SHARED,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
