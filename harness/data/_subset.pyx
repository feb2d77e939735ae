from libc.stdint cimport int32_t, int64_t, uint8_t

ctypedef fused word:
    int32_t
    int64_t


def copy_marked(const word[::1] source, const uint8_t[::1] mask, word[::1] target):
    """`target` must be as long as there are marked rows. Each row is written, and kept if it is marked."""
    cdef Py_ssize_t row = 0, kept = 0
    with nogil:
        while kept < target.shape[0]:
            target[kept] = source[row]
            kept += mask[row] != 0
            row += 1
