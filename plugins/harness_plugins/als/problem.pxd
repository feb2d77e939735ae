# One user's or item's least-squares problem, with the other side held fixed.
#
# With s = x·p + b for each of its ratings, the objective is
#
#     constant + Σ (w s² − 2 t s) + p'Gp + Σ λ_f p_f² + λ_b b²
#
# A rating has w = 1 and its residual for t, and there is no G. An interaction of confidence c has w = c − 1
# and t = c, and G is the Gram matrix of the whole other side.
#
# The unknowns lie in one vector: p, padded to the width, then one more chunk that starts with b.

from libc.stdint cimport int32_t
from libc.string cimport memset

from harness.native.linalg cimport add_lanes
from harness.native.vector cimport LANES, dot, fold, hot, own_row, prefetch_row

cdef enum:
    # Ratings whose rows stay in the first-level cache between being scored and being added up.
    BATCH = 64
    # How many ratings early a row is fetched.
    AHEAD = 8


cdef struct Problem:
    # The other side's rows x, of which `size` columns are in use, and G or NULL.
    const float* rows
    const float* shared
    Py_ssize_t size
    Py_ssize_t width
    # The ratings. Weights and targets are filled up to a whole chunk with zeros.
    Py_ssize_t count
    const int32_t* others
    float* weights
    float* targets
    const float* zeros
    float constant
    # λ for each unknown.
    float* penalties
    # 1 over a typical diagonal entry of the normal equations, for p and for b. Without a bias, that is 0.
    float scale
    float bias_scale


cdef inline float objective(const Problem* problem, const float* v, float* slope, bint whole) noexcept nogil:
    """The objective at v, less its constant. If `whole`, half its gradient is left in `slope`."""
    cdef float value
    evaluate(problem, problem.targets, v, slope, whole, &value)
    return value


cdef inline float curvature(const Problem* problem, const float* v, float* av, bint whole) noexcept nogil:
    """v'Av for the matrix A of the normal equations. If `whole`, Av is left in `av`."""
    cdef float value
    evaluate(problem, problem.zeros, v, av, whole, &value)
    return value


cdef inline float penalty_at(const Problem* problem, const float* v, own_row slope) noexcept nogil:
    """The penalty at v. Half its gradient is left in `slope`."""
    cdef Py_ssize_t f
    for f in range(problem.width + LANES):
        slope[f] = problem.penalties[f] * v[f]
    return dot(slope, v, problem.width + LANES)


cdef inline hot evaluate(
    const Problem* problem, const float* targets, const float* v, float* slope, bint whole, float* value
) noexcept nogil:
    # Given a constant width, the compiler keeps whole vectors in registers.
    if problem.width == 16:
        value[0] = evaluate_width(problem, targets, v, slope, whole, 16)
    elif problem.width == 32:
        value[0] = evaluate_width(problem, targets, v, slope, whole, 32)
    elif problem.width == 64:
        value[0] = evaluate_width(problem, targets, v, slope, whole, 64)
    else:
        value[0] = evaluate_width(problem, targets, v, slope, whole, problem.width)


cdef inline float evaluate_width(
    const Problem* problem, const float* targets, const float* v, own_row slope, bint whole, Py_ssize_t width
) noexcept nogil:
    cdef float scores[BATCH]
    cdef float errors[BATCH]
    cdef float error_sums[LANES]
    cdef float values[LANES]
    cdef const float* weights = problem.weights
    cdef const int32_t* others
    cdef float score, value = penalty_at(problem, v, slope)
    cdef Py_ssize_t first = 0, length, chunks, chunk, lane, n
    for lane in range(LANES):
        error_sums[lane] = values[lane] = 0
    while first < problem.count:
        length = min(<Py_ssize_t>BATCH, problem.count - first)
        others = problem.others + first
        chunks = (length + LANES - 1) // LANES
        memset(scores + (chunks - 1) * LANES, 0, LANES * sizeof(float))
        for n in range(length):
            if first + n + AHEAD < problem.count:
                prefetch_row(problem.rows + others[n + AHEAD] * width, width)
            scores[n] = dot(problem.rows + others[n] * width, v, width)
        for n in range(chunks * LANES):
            score = scores[n] + v[width]
            errors[n] = weights[first + n] * score - targets[first + n]
            scores[n] = (errors[n] - targets[first + n]) * score
        for chunk in range(chunks):
            add_lanes(error_sums, errors + chunk * LANES, 1)
            add_lanes(values, scores + chunk * LANES, 1)
        if whole:
            add_rows(slope, problem.rows, others, errors, length, width)
        first += length
    if problem.shared != NULL:
        value += apply_shared(problem, v, slope, width)
    slope[width] += fold(error_sums)
    return value + fold(values)


cdef inline void add_rows(
    own_row y, const float* rows, const int32_t* indexes, const float* gains, Py_ssize_t count,
    Py_ssize_t width,
) noexcept nogil:
    """y += Σ gains[n] * rows[indexes[n]], four at a time."""
    cdef const float* column
    cdef Py_ssize_t four, n, chunk
    for four in range(count // 4):
        n = 4 * four
        for chunk in range(width // LANES):
            column = rows + chunk * LANES
            add_lanes(y + chunk * LANES, column + indexes[n] * width, gains[n])
            add_lanes(y + chunk * LANES, column + indexes[n + 1] * width, gains[n + 1])
            add_lanes(y + chunk * LANES, column + indexes[n + 2] * width, gains[n + 2])
            add_lanes(y + chunk * LANES, column + indexes[n + 3] * width, gains[n + 3])
    for n in range(count // 4 * 4, count):
        for chunk in range(width // LANES):
            add_lanes(y + chunk * LANES, rows + indexes[n] * width + chunk * LANES, gains[n])


cdef inline float apply_shared(
    const Problem* problem, const float* v, float* y, Py_ssize_t width
) noexcept nogil:
    """Returns v'Gv, and adds Gv to y."""
    cdef float even[LANES]
    cdef float odd[LANES]
    cdef float value = 0
    cdef const float* column
    cdef Py_ssize_t chunk, pair, lane
    for chunk in range(width // LANES):
        column = problem.shared + chunk * LANES
        for lane in range(LANES):
            even[lane] = odd[lane] = 0
        for pair in range((problem.size + 1) // 2):
            add_lanes(even, column + 2 * pair * width, v[2 * pair])
            add_lanes(odd, column + (2 * pair + 1) * width, v[2 * pair + 1])
        add_lanes(even, odd, 1)
        value += dot(even, v + chunk * LANES, LANES)
        add_lanes(y + chunk * LANES, even, 1)
    return value
