"""Planted ratings for benchmarks, in the shapes of MovieLens 100K and 1M."""

from functools import cache

from samples import held_out, planted

SIZES = {"small": (100_000, 943, 1682), "large": (1_000_000, 6040, 3706)}


@cache
def ratings(size):
    return planted(*SIZES[size])


@cache
def split(size):
    return held_out(ratings(size))
