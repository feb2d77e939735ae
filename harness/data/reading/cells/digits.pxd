from libc.stdint cimport int64_t, uint64_t


cdef inline int64_t value_of(uint64_t word, Py_ssize_t length) noexcept nogil:
    """The number in the first 1 to 8 bytes of a little-endian word, or -1 if one of them is no digit."""
    word = (word ^ 0x3030303030303030ULL) << (64 - 8 * length)
    if (word | (word + 0x0606060606060606ULL)) & 0xF0F0F0F0F0F0F0F0ULL:
        return -1
    # Neighbouring digits join into pairs, then fours, then eight.
    word = (10 * word + (word >> 8)) & 0x00FF00FF00FF00FFULL
    word = (100 * word + (word >> 16)) & 0x0000FFFF0000FFFFULL
    return (10000 * word + (word >> 32)) & 0xFFFFFFFFULL
