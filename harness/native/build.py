"""Compiler settings for kernels, ours and a plugin's. setup.py reads this before anything is installed."""

import sys

# No fused multiply-add and no fast-math, so that every instruction set gives the same bits.
_ARITHMETIC = ["-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
# Otherwise GCC unrolls a loop over 16 lanes into scalar code before it can vectorise. Clang ignores these.
_KEEP_LANES = ["--param=max-completely-peel-times=15", "--param=unroll-jam-max-unroll=1"]
COMPILE_FLAGS = (
    ["/O2", "/fp:precise"] if sys.platform == "win32" else ["-O3", "-g0", *_ARITHMETIC, *_KEEP_LANES]
)

CYTHON_DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}
