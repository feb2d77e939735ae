# A small generator for kernels (SplitMix64). Give each piece of work its own stream, never each thread.

from libc.stdint cimport uint32_t, uint64_t


cdef inline uint64_t next_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = state[0]
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9ULL
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBULL
    return bits ^ (bits >> 31)


cdef inline uint64_t stream(uint64_t seed, uint64_t number) noexcept nogil:
    """The starting state of one of a seed's independent streams."""
    seed = next_bits(&seed) + number
    return next_bits(&seed)


cdef inline uint32_t next_below(uint64_t* state, uint32_t bound) noexcept nogil:
    return <uint32_t>(((next_bits(state) >> 32) * bound) >> 32)


cdef inline double next_uniform(uint64_t* state) noexcept nogil:
    """Uniform between 0 and 1, both excluded."""
    return ((next_bits(state) >> 12) + 0.5) / 4503599627370496.0
