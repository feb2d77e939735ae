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

from harness.native.vector cimport (
    LANES, add_product, add_scaled, dot, dot_in_lanes, fold, fold_to_four, own_row, prefetch_row,
)

cdef enum:
    # Ratings whose rows stay in the first-level cache between being scored and being added up.
    BATCH = 64
    # How many ratings early a row is fetched.
    AHEAD = 8
    # Beyond this width, fetching G costs more than multiplying by it.
    WIDEST_READ_WHOLE = 128


cdef struct Problem:
    # The other side's rows x, of which `size` columns are in use, and G or NULL.
    const float* rows
    const float* shared
    # 0, 1, 2 and so on, to pick every row of G.
    const int32_t* every_column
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
    cdef Py_ssize_t first = 0, length, chunks, chunk, lane, n
    for lane in range(LANES):
        error_sums[lane] = values[lane] = 0
    value = penalty_at(problem, v, slope)
    if problem.shared != NULL:
        if width > WIDEST_READ_WHOLE:
            add_symmetric(slope, problem.shared, v, width)
        else:
            add_rows(slope, problem.shared, problem.every_column, v, problem.size, width)
        value = dot(slope, v, width)
    while first < problem.count:
        length = min(<Py_ssize_t>BATCH, problem.count - first)
        others = problem.others + first
        chunks = (length + LANES - 1) // LANES
        memset(quarters + 4 * (chunks - 1) * LANES, 0, 4 * LANES * sizeof(float))
        for n in range(length):
            if first + n + AHEAD < problem.count:
                prefetch_row(problem.rows + others[n + AHEAD] * width, width)
            dot_in_quarters(problem.rows + others[n] * width, v, quarters + 4 * n, width)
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


cdef inline void dot_in_quarters(const float* a, const float* b, float* out, Py_ssize_t width) noexcept nogil:
    """Four numbers that add up to a·b. The last additions are cheaper for many products at once."""
    cdef float lanes[LANES]
    dot_in_lanes(lanes, a, b, width)
    fold_to_four(lanes, out)


cdef inline void add_symmetric(own_row y, const float* g, const float* v, Py_ssize_t width) noexcept nogil:
    """y += Gv, reading only the tiles on and above the diagonal, and using those above it twice."""
    cdef float across[4 * LANES]
    cdef float down[LANES]
    cdef const float* a
    cdef Py_ssize_t four, n, chunk, lane, f
    for four in range(width // 4):
        n = 4 * four
        a = g + n * width
        for lane in range(4 * LANES):
            across[lane] = 0
        for chunk in range(n // LANES, width // LANES):
            f = chunk * LANES
            for lane in range(LANES):
                down[lane] = (
                    v[n] * a[f + lane] + v[n + 1] * a[width + f + lane]
                    + v[n + 2] * a[2 * width + f + lane] + v[n + 3] * a[3 * width + f + lane]
                )
            add_scaled(y + f, down, 1, LANES)
            if f > n:
                add_product(across, a + f, v + f, 1, LANES)
                add_product(across + LANES, a + width + f, v + f, 1, LANES)
                add_product(across + 2 * LANES, a + 2 * width + f, v + f, 1, LANES)
                add_product(across + 3 * LANES, a + 3 * width + f, v + f, 1, LANES)
        for lane in range(4):
            y[n + lane] += fold(across + lane * LANES)


cdef inline void add_rows(
    own_row y, const float* rows, const int32_t* indexes, const float* gains, Py_ssize_t count,
    Py_ssize_t width,
) noexcept nogil:
    """y += Σ gains[n] * rows[indexes[n]], four at a time."""
    cdef float sums[LANES]
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef const float* d
    cdef Py_ssize_t four, n, chunk, lane, f
    for four in range(count // 4):
        n = 4 * four
        a, b = rows + indexes[n] * width, rows + indexes[n + 1] * width
        c, d = rows + indexes[n + 2] * width, rows + indexes[n + 3] * width
        for chunk in range(width // LANES):
            for lane in range(LANES):
                f = chunk * LANES + lane
                sums[lane] = gains[n] * a[f] + gains[n + 1] * b[f] + gains[n + 2] * c[f] + gains[n + 3] * d[f]
            add_scaled(y + chunk * LANES, sums, 1, LANES)
    for n in range(count // 4 * 4, count):
        for chunk in range(width // LANES):
            add_scaled(y + chunk * LANES, rows + indexes[n] * width + chunk * LANES, gains[n], LANES)
