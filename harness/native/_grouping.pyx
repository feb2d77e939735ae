from libc.stdint cimport int32_t, int64_t

ctypedef fused bits:
    int32_t
    int64_t


def count(const int32_t[::1] keys, int64_t[::1] counts):
    cdef Py_ssize_t row
    with nogil:
        for row in range(keys.shape[0]):
            if not 0 <= keys[row] < counts.shape[0]:
                raise IndexError("a key is out of range")
            counts[keys[row]] += 1


def scatter(const int32_t[::1] keys, int64_t[::1] cursors, const bits[::1] source, bits[::1] target):
    cdef Py_ssize_t row
    cdef int64_t position
    with nogil:
        for row in range(keys.shape[0]):
            position = cursors[keys[row]]
            cursors[keys[row]] = position + 1
            target[position] = source[row]
