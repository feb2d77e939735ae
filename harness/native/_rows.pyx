from libc.math cimport sqrt
from libc.stdint cimport int64_t, uint64_t

from harness.native.random cimport next_uniform, stream


def fill_uniform(
    float[:, ::1] rows, const int64_t[::1] counts, Py_ssize_t length, double mean, double std,
    uint64_t seed, Py_ssize_t first_row,
):
    cdef Py_ssize_t row, column
    cdef uint64_t state
    cdef double span = sqrt(12) * std
    with nogil:
        for row in range(rows.shape[0]):
            if counts[row]:
                state = stream(seed, first_row + row)
                for column in range(length):
                    rows[row, column] = <float>(mean + span * (next_uniform(&state) - 0.5))
