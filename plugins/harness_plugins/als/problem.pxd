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
from libc.string cimport memcpy

from harness.native.vector cimport (
    AHEAD, LANES, add_product, add_rows, add_scaled, blend, clear, dot, fold, fold_to_four, own_row, prefetch,
)

cdef enum:
    # The most ratings and values that stay in the first-level cache between being scored and being added up.
    BATCH = 64
    BATCH_VALUES = 4096
    # Rows are fetched this many values early, which hides a trip to main memory.
    VALUES_AHEAD = 1024


cdef struct Problem:
    # The other side's rows x, of which `size` columns are in use.
    const float* rows
    # NULL, or G cut into panels of LANES columns, one below another.
    const float* shared
    # Gv, for the v that is evaluated next.
    const float* shared_product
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


cdef inline float penalty_at(const Problem* problem, const float* v, own_row slope) noexcept nogil:
    """The penalty at v. Half its gradient is left in `slope`."""
    cdef Py_ssize_t f
    for f in range(problem.width + LANES):
        slope[f] = problem.penalties[f] * v[f]
    return dot(slope, v, problem.width + LANES)


cdef inline float evaluate(
    const Problem* problem, const float* targets, const float* v, own_row slope, bint whole, Py_ssize_t width
) noexcept nogil:
    """The objective at v for these targets, less its constant. If `whole`, `slope` gets half its gradient."""
    cdef float quarters[4 * BATCH]
    cdef float terms[BATCH]
    cdef float errors[BATCH]
    cdef float error_sums[LANES]
    cdef float values[LANES]
    cdef const float* weights = problem.weights
    cdef const int32_t* others
    cdef float score, value
    cdef Py_ssize_t batch = LANES * max(1, min(<Py_ssize_t>BATCH, BATCH_VALUES // width) // LANES)
    cdef Py_ssize_t ahead = AHEAD + VALUES_AHEAD // width, first = 0, length, chunks, chunk, n
    clear(error_sums, LANES)
    clear(values, LANES)
    value = penalty_at(problem, v, slope)
    if problem.shared != NULL:
        add_scaled(slope, problem.shared_product, 1, width)
        value = dot(slope, v, width)
    while first < problem.count:
        length = min(batch, problem.count - first)
        others = problem.others + first
        chunks = (length + LANES - 1) // LANES
        clear(quarters + 4 * (chunks - 1) * LANES, 4 * LANES)
        for n in range((length + 3) // 4):
            score_four(problem, first + 4 * n, ahead, v, quarters + 16 * n, width)
        for n in range(chunks * LANES):
            score = (quarters[4 * n] + quarters[4 * n + 2]) + (quarters[4 * n + 1] + quarters[4 * n + 3])
            score += v[width]
            errors[n] = weights[first + n] * score - targets[first + n]
            terms[n] = (errors[n] - targets[first + n]) * score
        for chunk in range(chunks):
            add_scaled(error_sums, errors + chunk * LANES, 1, LANES)
            add_scaled(values, terms + chunk * LANES, 1, LANES)
        if whole:
            add_rows(slope, problem.rows, others, errors, length, width)
        first += length
    slope[width] += fold(error_sums)
    return value + fold(values)


cdef inline void score_four(
    const Problem* problem, Py_ssize_t first, Py_ssize_t ahead, const float* v, float* quarters,
    Py_ssize_t width,
) noexcept nogil:
    """For each of four ratings, four numbers that add up to x·v. The last stands in for any beyond."""
    cdef float lanes[4 * LANES]
    cdef const float* rows[4]
    cdef const float* soon[4]
    cdef Py_ssize_t n, chunk, last = problem.count - 1
    for n in range(4):
        rows[n] = problem.rows + problem.others[min(first + n, last)] * width
        soon[n] = problem.rows + problem.others[min(first + n + ahead, last)] * width
        clear(lanes + n * LANES, LANES)
    for chunk in range(width // LANES):
        for n in range(4):
            prefetch(soon[n] + chunk * LANES)
            add_product(lanes + n * LANES, rows[n] + chunk * LANES, v + chunk * LANES, 1, LANES)
    for n in range(4):
        fold_to_four(lanes + n * LANES, quarters + 4 * n)


cdef inline void pose(
    Problem* problem, const float* values, const float* other_biases, float mean, bint biased
) noexcept nogil:
    """Fills in the weights, the targets and the scales of a problem whose rows and penalties are set."""
    cdef Py_ssize_t n, count = problem.count, padded = (count + LANES - 1) // LANES * LANES
    cdef Py_ssize_t sampled = min(count, <Py_ssize_t>4)
    cdef float* weights = problem.weights
    cdef float* targets = problem.targets
    cdef const float* x
    cdef float weight = count, squares = 0, diagonal = problem.penalties[problem.size // 2]
    clear(weights + padded - LANES, LANES)
    clear(targets + padded - LANES, LANES)
    for n in range(count):
        weights[n] = 1
    if problem.shared == NULL:
        for n in range(count):
            targets[n] = values[n] - mean - other_biases[problem.others[n]]
        problem.constant = dot(targets, targets, padded)
    else:
        memcpy(targets, values, count * sizeof(float))
        problem.constant = dot(targets, weights, padded)
        blend(weights, -1, targets, 1, padded)
        weight = problem.constant - count
        diagonal += problem.shared[0]
    for n in range(sampled):
        x = problem.rows + problem.others[n] * problem.width
        squares += dot(x, x, problem.width)
    problem.scale = 1 / (diagonal + weight * squares / (sampled * problem.size))
    problem.bias_scale = 1 / (problem.penalties[problem.width] + weight) if biased else 0
