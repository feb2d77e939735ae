"""Compiler settings for kernels, ours and a plugin's. setup.py reads this before anything is installed."""

import sys

# No fused multiply-add and no fast-math, so that every instruction set gives the same bits.
COMPILE_FLAGS = (
    ["/O2", "/fp:precise"]
    if sys.platform == "win32"
    else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math", "-fno-wrapv"]
)

CYTHON_DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
}
