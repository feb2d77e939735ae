from libc.stdint cimport int32_t, int64_t, uint64_t

from harness.native.random cimport stream
from harness.native.vector cimport hot
from harness_plugins.bayesian_fm.draws cimport Error, scalar_step
from harness_plugins.bayesian_fm.normal cimport fill_normal

cdef enum:
    BATCH = 256


cdef hot draw_runs(
    const int64_t* starts, float* biases, Py_ssize_t count, Error* errors, float precision, float overshoot,
    uint64_t state,
) noexcept nogil:
    cdef float steps[BATCH]
    cdef float slopes[BATCH]
    cdef float curvatures[BATCH]
    cdef double slope, curvature
    cdef Py_ssize_t first = 0, length, n, row
    while first < count:
        length = min(<Py_ssize_t>BATCH, count - first)
        for n in range(length):
            slope, curvature = -precision * biases[first + n], precision
            for row in range(starts[first + n], starts[first + n + 1]):
                slope += errors[row].weight * errors[row].residual
                curvature += errors[row].weight
            slopes[n], curvatures[n] = <float>slope, <float>curvature
        fill_normal(steps, length, &state)
        for n in range(length):
            steps[n] = scalar_step(slopes[n], curvatures[n], steps[n], overshoot)
            biases[first + n] += steps[n]
        n = 0
        for row in range(starts[first], starts[first + length]):
            # No run is empty, so this needs no branch, which short runs would mispredict.
            n += row == starts[first + n + 1]
            errors[row].residual -= steps[n]
        first += length


def draw_biases(
    const int64_t[::1] starts, float[::1] biases, Py_ssize_t first, Py_ssize_t stop, float[:, ::1] errors,
    float precision, float overshoot, uint64_t seed,
):
    with nogil:
        draw_runs(
            &starts[first], &biases[first], stop - first, <Error*>&errors[0, 0], precision, overshoot,
            stream(seed, first),
        )


def add_biases(sessions, const int32_t[::1] users, const int64_t[::1] query_periods, float[::1] scores):
    cdef const int64_t[::1] starts = sessions.starts, periods = sessions.periods
    cdef const float[::1] biases = sessions.biases
    cdef Py_ssize_t query, low, count, half
    with nogil:
        for query in range(scores.shape[0]):
            if not 0 <= users[query] < starts.shape[0] - 1:
                raise IndexError("a query names a user outside the model")
            low = starts[users[query]]
            count = starts[users[query] + 1] - low
            while count > 1:
                half = count // 2
                low += half * (periods[low + half] <= query_periods[query])
                count -= half
            if count and periods[low] == query_periods[query]:
                scores[query] += biases[low]
