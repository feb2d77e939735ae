from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from harness.native.random cimport stream
from harness.native.search cimport position_of
from harness.native.vector cimport hot
from harness_plugins.bayesian_fm.draws cimport Error, scalar_step
from harness_plugins.bayesian_fm.normal cimport fill_normal

cdef enum:
    BATCH = 256


cdef hot draw_runs(
    const int64_t* starts, const uint8_t* is_first, float* biases, Py_ssize_t count, Error* errors,
    float precision, float overshoot, uint64_t state,
) noexcept nogil:
    # Run n of a batch is at place n + 1. Running totals need no branch, which short runs would mispredict.
    cdef double slopes[BATCH + 1]
    cdef double weights[BATCH + 1]
    cdef float steps[BATCH + 1]
    cdef double slope, weight
    cdef Py_ssize_t first = 0, length, n, row
    while first < count:
        length = min(<Py_ssize_t>BATCH, count - first)
        n = 0
        slope = weight = slopes[0] = weights[0] = 0
        for row in range(starts[first], starts[first + length]):
            n += is_first[row]
            slope += errors[row].weight * errors[row].residual
            weight += errors[row].weight
            slopes[n], weights[n] = slope, weight
        fill_normal(steps + 1, length, &state)
        for n in range(length):
            steps[n + 1] = scalar_step(
                <float>(slopes[n + 1] - slopes[n]) - precision * biases[first + n],
                <float>(weights[n + 1] - weights[n]) + precision,
                steps[n + 1],
                overshoot,
            )
            biases[first + n] += steps[n + 1]
        n = 0
        for row in range(starts[first], starts[first + length]):
            n += is_first[row]
            errors[row].residual -= steps[n]
        first += length


def draw_biases(
    runs, Py_ssize_t first, Py_ssize_t stop, float[:, ::1] errors, float overshoot, uint64_t seed
):
    cdef const int64_t[::1] starts = runs.starts
    cdef const uint8_t[::1] is_first = runs.is_first
    cdef float[::1] biases = runs.biases
    cdef float precision = runs.precision
    with nogil:
        draw_runs(
            &starts[first], &is_first[0], &biases[first], stop - first, <Error*>&errors[0, 0], precision,
            overshoot, stream(seed, first),
        )


def add_biases(sessions, const int32_t[::1] users, const int64_t[::1] query_periods, float[::1] scores):
    cdef const int64_t[::1] starts = sessions.starts, periods = sessions.periods
    cdef const float[::1] biases = sessions.biases
    cdef Py_ssize_t query, user, session
    with nogil:
        for query in range(scores.shape[0]):
            user = users[query]
            if not 0 <= user < starts.shape[0] - 1:
                raise IndexError("a query names a user outside the model")
            session = position_of(query_periods[query], &periods[0], starts[user], starts[user + 1], -1)
            if session >= 0:
                scores[query] += biases[session]
