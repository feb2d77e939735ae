"""A plugin-based benchmarking harness for matrix-factorization recommenders."""

from typing import TYPE_CHECKING

import lazy_loader

# The names are listed once, in __init__.pyi, and imported on first use so that commands start fast.
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
