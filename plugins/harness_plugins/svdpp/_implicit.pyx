from libc.stdint cimport int32_t, int64_t

from harness.native.vector cimport add_scaled, dot, hot


def add_loads(
    const int32_t[::1] users, const int32_t[::1] items, const int64_t[::1] counts, int64_t[::1] loads
):
    cdef Py_ssize_t row
    with nogil:
        for row in range(users.shape[0]):
            loads[items[row]] += counts[users[row]]


cdef hot add_projections(
    const float* rows, const float* weights, Py_ssize_t n_rows, Py_ssize_t width, const float* direction,
    float* total,
) noexcept nogil:
    cdef Py_ssize_t row
    for row in range(n_rows):
        add_scaled(total, rows + row * width, weights[row] * dot(rows + row * width, direction, width), width)


def multiply_by_gram(
    const float[:, ::1] rows, const float[::1] weights, const float[::1] direction, float[::1] total
):
    """total += Σ weight · q qᵀ direction, over the rows q."""
    with nogil:
        add_projections(&rows[0, 0], &weights[0], rows.shape[0], rows.shape[1], &direction[0], &total[0])


cdef hot step_rows(
    float* y, float* pull, const float* penalties, const float* steps, Py_ssize_t n_rows, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t row, n
    cdef float step, penalty
    for row in range(n_rows):
        step, penalty = steps[row], penalties[row]
        for n in range(row * width, (row + 1) * width):
            y[n] += step * (pull[n] - penalty * y[n])
            pull[n] = 0


def descend(float[:, ::1] y, float[:, ::1] pull, const float[::1] penalties, const float[::1] steps):
    """y += step · (pull − penalty · y), row by row. Clears the pull."""
    with nogil:
        step_rows(&y[0, 0], &pull[0, 0], &penalties[0], &steps[0], y.shape[0], y.shape[1])
