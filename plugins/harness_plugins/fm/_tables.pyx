from libc.math cimport fabs
from libc.stdint cimport int64_t

from harness.native.vector cimport LANES, hot
from harness_plugins.fm.profiles cimport Shape, Table, extend, factors_length, profile_length, table_of


def add_usage(features, const int64_t[:] repeats, Py_ssize_t start, Py_ssize_t stop, double[:, ::1] usage):
    """By feature, adds Σ1, Σx², Σ|x| and Σ|x|·‖x‖₁ over these rows, each counted `repeats` times."""
    cdef Table table = table_of(features)
    cdef Py_ssize_t row, entry, feature
    cdef double mass, size
    with nogil:
        for row in range(start, stop):
            mass = 0
            for entry in range(table.starts[row], table.starts[row + 1]):
                mass += fabs(table.values[entry])
            for entry in range(table.starts[row], table.starts[row + 1]):
                feature = table.columns[entry]
                size = fabs(table.values[entry])
                usage[feature, 0] += repeats[row]
                usage[feature, 1] += repeats[row] * size * size
                usage[feature, 2] += repeats[row] * size
                usage[feature, 3] += repeats[row] * size * mass


cdef hot extend_all(
    Shape shape, Table table, Py_ssize_t n_rows, const float* weights, const float* factors,
    float* profiles, float* biases,
) noexcept nogil:
    cdef Py_ssize_t row, entry, feature
    for row in range(n_rows):
        for entry in range(table.starts[row], table.starts[row + 1]):
            feature = table.columns[entry]
            biases[row] += extend(
                shape, profiles + row * profile_length(shape), table.values[entry], weights[feature],
                factors + feature * factors_length(shape),
            )


def extend_profiles(
    features, Py_ssize_t order, const float[::1] weights, const float[:, ::1] factors,
    float[:, ::1] profiles, float[::1] biases,
):
    """Adds each row's features to that row's profile and bias."""
    if not 2 <= order <= 64:
        raise ValueError("the order is out of range")
    cdef Shape shape = Shape(factors.shape[1] // (order - 1), order, False)
    cdef Table table = table_of(features)
    cdef Py_ssize_t n_rows = len(features)
    if not (
        n_rows == profiles.shape[0] == biases.shape[0]
        and len(features.names) == weights.shape[0] == factors.shape[0]
        and profile_length(shape) == profiles.shape[1]
        and shape.width % LANES == 0
    ):
        raise ValueError("the features, the weights and the profiles do not fit each other")
    with nogil:
        extend_all(shape, table, n_rows, &weights[0], &factors[0, 0], &profiles[0, 0], &biases[0])
