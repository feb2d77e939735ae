from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t


def add_errors(
    const int32_t[::1] users, const double[::1] predictions, const float[::1] values, bint squared,
    double[::1] sums,
):
    cdef Py_ssize_t row
    cdef double error
    with nogil:
        for row in range(users.shape[0]):
            error = predictions[row] - values[row]
            sums[users[row]] += error * error if squared else fabs(error)


def count_rivals_below(const double[::1] scores, const uint8_t[::1] labels, double[::1] below):
    """For each row, the rows of the other label with a lower score, and half of those with the same.

    The scores must be sorted, and the labels 0 or 1.
    """
    cdef Py_ssize_t first = 0, stop, row
    cdef int64_t ones_before = 0, ones
    cdef double rivals[2]
    with nogil:
        while first < scores.shape[0]:
            stop, ones = first + 1, labels[first]
            while stop < scores.shape[0] and scores[stop] == scores[first]:
                ones += labels[stop]
                stop += 1
            rivals[0] = ones_before + 0.5 * ones
            rivals[1] = 0.5 * (first + stop) - rivals[0]
            for row in range(first, stop):
                below[row] = rivals[labels[row]]
            first = stop
            ones_before += ones
