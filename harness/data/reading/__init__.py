"""Turns users' files, tables and matrices into Data."""

from typing import TYPE_CHECKING

import lazy_loader

# Every worker imports ReadOptions, and few of them need pyarrow.
if not TYPE_CHECKING:
    __getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
