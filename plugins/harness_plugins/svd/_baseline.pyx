from libc.stdint cimport int32_t


def sum_residuals(
    const int32_t[::1] owners, const int32_t[::1] others, const float[::1] values, double mean,
    const float[::1] other_biases, double[::1] sums,
):
    """Adds each r - mean - other's bias to its owner's sum, and returns the sum of their squares."""
    cdef Py_ssize_t row
    cdef double residual, squares = 0
    with nogil:
        for row in range(values.shape[0]):
            residual = values[row] - mean - other_biases[others[row]]
            sums[owners[row]] += residual
            squares += residual * residual
    return squares
