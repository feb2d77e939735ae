"""What compiled kernels share: padded rows, a counting sort and threads. Open to every plugin."""

from harness.native.grouping import Groups, balanced_bounds, count_keys, group_by, spell_out
from harness.native.rows import LANES, padded_rows, random_rows
from harness.native.runtime import Runtime

__all__ = [
    "LANES",
    "Groups",
    "Runtime",
    "balanced_bounds",
    "count_keys",
    "group_by",
    "padded_rows",
    "random_rows",
    "spell_out",
]
