# Binary search without branches, which keys asked for in no order would mispredict.

from libc.stdint cimport int32_t, int64_t

ctypedef fused Key:
    int32_t
    int64_t


cdef inline Py_ssize_t position_of(
    Key wanted, const Key* keys, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t absent
) noexcept nogil:
    """Where `wanted` is among the rising keys[start:stop], or else `absent`."""
    cdef Py_ssize_t count = stop - start, half
    while count > 1:
        half = count >> 1
        start += half if keys[start + half] <= wanted else 0
        count -= half
    return start if count and keys[start] == wanted else absent
