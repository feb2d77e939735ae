"""Solves one least-squares problem (see problem.pxd) for each user or item."""

from libc.stdint cimport int32_t, int64_t

from harness.native.linalg cimport add_upper_product
from harness.native.vector cimport AHEAD, LANES, clear, copy_scaled, hot, prefetch_row
from harness_plugins.als._steps cimport TEAM, Team, Workspace, minimise
from harness_plugins.als.problem cimport Problem, penalty_at, pose

from harness.native import padded_rows

cdef enum:
    # A team with this many ratings is full, or they would push each other out of the cache.
    TEAM_RATINGS = 64
    GRAM_BATCH = 64


cdef struct Side:
    const int64_t* starts
    const int32_t* others
    const float* values
    const float* other_biases
    const float* penalties
    const float* bias_penalties
    const float* shares
    float* factors
    float* biases
    double* losses
    double* norms
    float mean
    bint biased


cdef inline Py_ssize_t enlist(const Side* side, Team* team, Py_ssize_t row, Py_ssize_t stop) noexcept nogil:
    """Fills the team with the next rows that have ratings. Returns the first row left."""
    cdef Py_ssize_t n, ratings = 0, width = team.problems[0].width
    # A product with G costs as much for one member as for all.
    cdef Py_ssize_t enough = TEAM_RATINGS + (0 if team.problems[0].shared == NULL else 4 * width)
    cdef Problem* problem
    team.count = 0
    while row < stop and team.count < TEAM and ratings < enough:
        problem = team.problems + team.count
        problem.count = side.starts[row + 1] - side.starts[row]
        problem.others = side.others + side.starts[row]
        if problem.count:
            for n in range(min(problem.count, <Py_ssize_t>AHEAD)):
                prefetch_row(problem.rows + problem.others[n] * width, width)
            copy_scaled(problem.penalties, side.shares, side.penalties[row], width)
            problem.penalties[width] = side.bias_penalties[row]
            copy_scaled(team.spaces[team.count].point, side.factors + row * width, 1, width)
            team.spaces[team.count].point[width] = side.biases[row]
            team.rows[team.count] = row
            team.count += 1
            ratings += problem.count
        else:
            clear(side.factors + row * width, width)
        row += 1
    return row


cdef hot solve_rows(
    const Side* side, Team* team, Py_ssize_t steps, Py_ssize_t first, Py_ssize_t stop
) noexcept nogil:
    cdef Py_ssize_t n, row, width = team.problems[0].width
    cdef Workspace* space
    while first < stop:
        first = enlist(side, team, first, stop)
        for n in range(team.count):
            row = team.rows[n]
            pose(team.problems + n, side.values + side.starts[row], side.other_biases, side.mean, side.biased)
        minimise(team, steps)
        for n in range(team.count):
            row, space = team.rows[n], team.spaces + n
            copy_scaled(side.factors + row * width, space.point, 1, width)
            side.biases[row], side.losses[row] = space.point[width], space.loss
            side.norms[row] = penalty_at(team.problems + n, space.point, space.slope)


cdef Side side_of(side, const float[::1] other_biases):
    cdef const int64_t[::1] starts = side.rows.starts
    cdef const int32_t[::1] others = side.rows.others
    cdef const float[::1] values = side.rows.values, shares = side.shares
    cdef const float[::1] penalties = side.penalties, bias_penalties = side.bias_penalties
    cdef float[:, ::1] factors = side.factors
    cdef float[::1] biases = side.biases
    cdef double[::1] losses = side.losses, norms = side.norms
    return Side(
        &starts[0], &others[0], &values[0], &other_biases[0], &penalties[0], &bias_penalties[0], &shares[0],
        &factors[0, 0], &biases[0], &losses[0], &norms[0], side.objective.mean,
        side.objective.bias_penalty is not None,
    )


def solve(
    side, const float[:, ::1] other_factors, const float[::1] other_biases, const float[:, ::1] shared,
    Py_ssize_t steps, Py_ssize_t first, Py_ssize_t stop,
):
    """Updates rows `first:stop` of a side. No steps means the exact solver."""
    cdef Side pointers = side_of(side, other_biases)
    cdef Py_ssize_t n, width = other_factors.shape[1]
    cdef float[:, ::1] per_rating = padded_rows(2 * TEAM + 1, int(side.counts[first:stop].max()))
    cdef float[:, :, ::1] vectors = padded_rows(5 * TEAM, width + LANES).reshape(5, TEAM, -1)
    cdef float[:, ::1] products = padded_rows(TEAM, width)
    cdef float[:, ::1] matrix = padded_rows(1 if steps else width + 1, width)
    cdef Team team
    cdef Problem* problem
    team.shared_products, team.matrix = &products[0, 0], &matrix[0, 0]
    for n in range(TEAM):
        problem = team.problems + n
        problem.rows, problem.shared, problem.shared_product = &other_factors[0, 0], NULL, &products[n, 0]
        if shared is not None:
            problem.shared = &shared[0, 0]
        problem.size, problem.width, problem.penalties = side.objective.factors, width, &vectors[4, n, 0]
        problem.weights, problem.targets = &per_rating[2 * n, 0], &per_rating[2 * n + 1, 0]
        problem.zeros = &per_rating[2 * TEAM, 0]
        team.spaces[n] = Workspace(
            &vectors[0, n, 0], &vectors[1, n, 0], &vectors[2, n, 0], &vectors[3, n, 0], 0, 0, False
        )
    with nogil:
        solve_rows(&pointers, &team, steps, first, stop)


cdef hot add_squares(float* gram, const float* rows, Py_ssize_t count, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t first = 0
    cdef const float* batch
    while first < count:
        batch = rows + first * width
        add_upper_product(gram, batch, batch, min(<Py_ssize_t>GRAM_BATCH, count - first), width, width)
        first += GRAM_BATCH


def upper_gram(const float[:, ::1] rows):
    """Σ x x' over the rows. Only the upper triangle has meaning."""
    gram = padded_rows(rows.shape[1], rows.shape[1])
    cdef float[:, ::1] sums = gram
    with nogil:
        add_squares(&sums[0, 0], &rows[0, 0], rows.shape[0], rows.shape[1])
    return gram
