# Draws the weights by which features set the prior means of users or items, LANES columns at a time.

from libc.stdint cimport int32_t, int64_t, uint64_t

from harness.native.vector cimport LANES, add_scaled, hot
from harness_plugins.bayesian_fm.draws cimport scalar_step
from harness_plugins.bayesian_fm.normal cimport fill_normal

cdef enum:
    BATCH = 16


cdef struct Regression:
    # See `Predictors`.
    const int64_t* starts
    const int32_t* members
    const float* amounts
    const float* squares
    const int32_t* groups
    # Rows of LANES values: per member, one in all, per feature and per group.
    float* deviations
    const float* precision
    float* weights
    const float* weight_precisions
    float overshoot


cdef inline float* deviation_of(const Regression* m, Py_ssize_t entry) noexcept nogil:
    return m.deviations + m.members[entry] * <Py_ssize_t>LANES


cdef inline void draw_weight(const Regression* m, Py_ssize_t feature, const float* normals) noexcept nogil:
    cdef float even[LANES]
    cdef float odd[LANES]
    cdef float step[LANES]
    cdef float* weight = m.weights + feature * LANES
    cdef const float* shrinkage = m.weight_precisions + m.groups[feature] * LANES
    cdef Py_ssize_t first = m.starts[feature], stop = m.starts[feature + 1], entry, pair, lane
    for lane in range(LANES):
        even[lane] = odd[lane] = 0
    for pair in range((stop - first) // 2):
        entry = first + 2 * pair
        add_scaled(even, deviation_of(m, entry), m.amounts[entry], LANES)
        add_scaled(odd, deviation_of(m, entry + 1), m.amounts[entry + 1], LANES)
    if (stop - first) % 2:
        add_scaled(even, deviation_of(m, stop - 1), m.amounts[stop - 1], LANES)
    for lane in range(LANES):
        step[lane] = scalar_step(
            m.precision[lane] * (even[lane] + odd[lane]) - shrinkage[lane] * weight[lane],
            m.precision[lane] * m.squares[feature] + shrinkage[lane],
            normals[lane],
            m.overshoot,
        )
    add_scaled(weight, step, 1, LANES)
    for entry in range(first, stop):
        add_scaled(deviation_of(m, entry), step, -m.amounts[entry], LANES)


cdef hot draw_in_turn(Regression regression, Py_ssize_t n_features, uint64_t state) noexcept nogil:
    cdef Regression m = regression
    cdef float normals[BATCH * LANES]
    cdef Py_ssize_t feature
    for feature in range(n_features):
        if feature % BATCH == 0:
            fill_normal(normals, BATCH * LANES, &state)
        draw_weight(&m, feature, normals + feature % BATCH * LANES)


def draw_weights(
    predictors, float[:, ::1] deviations, const float[::1] precision, float[:, ::1] weights,
    const float[:, ::1] weight_precisions, float overshoot, uint64_t seed,
):
    cdef const int64_t[::1] starts = predictors.starts
    cdef const int32_t[::1] members = predictors.members, groups = predictors.groups
    cdef const float[::1] amounts = predictors.amounts, squares = predictors.squares
    cdef Regression regression = Regression(
        &starts[0], &members[0], &amounts[0], &squares[0], &groups[0], &deviations[0, 0], &precision[0],
        &weights[0, 0], &weight_precisions[0, 0], overshoot,
    )
    with nogil:
        draw_in_turn(regression, groups.shape[0], seed)


def sum_squares(const float[:, ::1] rows, const int32_t[::1] groups, double[:, ::1] sums):
    cdef Py_ssize_t row, lane
    with nogil:
        for row in range(rows.shape[0]):
            for lane in range(rows.shape[1]):
                sums[groups[row], lane] += rows[row, lane] * rows[row, lane]


def sum_squared_amounts(const int64_t[::1] starts, const float[::1] amounts, float[::1] squares):
    cdef Py_ssize_t feature, entry
    cdef double total
    with nogil:
        for feature in range(squares.shape[0]):
            total = 0
            for entry in range(starts[feature], starts[feature + 1]):
                total += amounts[entry] * amounts[entry]
            squares[feature] = <float>total
