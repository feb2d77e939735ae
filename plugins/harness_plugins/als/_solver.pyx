"""Solves one least-squares problem (see problem.pxd) for each user or item."""

from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from harness.native.linalg cimport add_normal_equations, cholesky, solve_lower, solve_upper
from harness.native.vector cimport LANES, add_scaled, blend, dot, hot
from harness_plugins.als.problem cimport Problem, evaluate, penalty_at

import numpy as np

from harness.native import padded_rows

# A problem is solved when a step would gain less than this share of its constant. Stopping there also keeps
# dying factors from reaching the slow subnormal numbers.
cdef float SOLVED = 1e-14
# The least penalty, as a share of the diagonal's sum, with which a float32 Cholesky does not break down.
# It only shortens a step, so the minimum stays where it is.
cdef float SAFE_PENALTY = 1e-6


cdef struct Workspace:
    # Vectors of unknowns.
    float* point
    float* slope
    float* direction
    float* product
    # For the exact solver: a square matrix and one more row.
    float* matrix


cdef hot evaluate_any_width(
    const Problem* problem, const float* targets, const float* v, float* slope, bint whole, float* value
) noexcept nogil:
    # Given a constant width, the compiler keeps whole vectors in registers.
    if problem.width == 16:
        value[0] = evaluate(problem, targets, v, slope, whole, 16)
    elif problem.width == 32:
        value[0] = evaluate(problem, targets, v, slope, whole, 32)
    elif problem.width == 64:
        value[0] = evaluate(problem, targets, v, slope, whole, 64)
    else:
        value[0] = evaluate(problem, targets, v, slope, whole, problem.width)


cdef inline float objective(const Problem* problem, const float* v, float* slope, bint whole) noexcept nogil:
    """The objective at v, less its constant. If `whole`, half its gradient is left in `slope`."""
    cdef float value
    evaluate_any_width(problem, problem.targets, v, slope, whole, &value)
    return value


cdef inline float curvature(const Problem* problem, const float* v, float* av, bint whole) noexcept nogil:
    """v'Av for the matrix A of the normal equations. If `whole`, Av is left in `av`."""
    cdef float value
    evaluate_any_width(problem, problem.zeros, v, av, whole, &value)
    return value


cdef hot pose(
    Problem* problem, const float* values, const float* other_biases, float mean, bint biased
) noexcept nogil:
    """Fills in the weights, the targets and the scales of a problem whose rows and penalties are set."""
    cdef Py_ssize_t n, count = problem.count, padded = (count + LANES - 1) // LANES * LANES
    cdef Py_ssize_t sampled = min(count, <Py_ssize_t>4)
    cdef float* weights = problem.weights
    cdef float* targets = problem.targets
    cdef const float* x
    cdef float weight = count, squares = 0, diagonal = problem.penalties[problem.size // 2]
    memset(weights + padded - LANES, 0, LANES * sizeof(float))
    memset(targets + padded - LANES, 0, LANES * sizeof(float))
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


cdef inline float steepness(const Problem* problem, Workspace* space) noexcept nogil:
    """The slope's squared length, in the scales of the problem."""
    cdef float bias = space.slope[problem.width]
    blend(space.product, 0, space.slope, problem.scale, problem.width)
    return dot(space.product, space.slope, problem.width) + problem.bias_scale * bias * bias


cdef hot conjugate_gradient(
    const Problem* problem, Workspace* space, Py_ssize_t steps, double* loss
) noexcept nogil:
    """Takes preconditioned steps from `space.point`, and leaves the objective there in `loss`."""
    cdef Py_ssize_t step, width = problem.width
    cdef float* direction = space.direction
    cdef float steep, previous = 0, keep, length
    loss[0] = <double>problem.constant + objective(problem, space.point, space.slope, True)
    for step in range(steps):
        steep = steepness(problem, space)
        if steep <= SOLVED * problem.constant:
            break
        keep = steep / previous if step else 0
        blend(direction, keep, space.slope, -problem.scale, width)
        direction[width] = keep * direction[width] - problem.bias_scale * space.slope[width]
        # No step follows the last, so its slope may be left incomplete.
        length = steep / curvature(problem, direction, space.product, step + 1 < steps)
        add_scaled(space.slope, space.product, length, width + LANES)
        add_scaled(space.point, direction, length, width + LANES)
        loss[0] -= length * steep
        previous = steep


cdef hot newton_step(const Problem* problem, Workspace* space, double* loss) noexcept nogil:
    """Moves `space.point` to the minimum, and leaves the objective there in `loss`."""
    cdef Py_ssize_t n, size = problem.size, width = problem.width
    cdef float* matrix = space.matrix
    cdef float* border = matrix + width * width
    cdef float* halfway = space.direction
    cdef float* sums = space.product
    cdef float trace = 0, pivot, bias_step
    loss[0] = <double>problem.constant + objective(problem, space.point, space.slope, True)
    if steepness(problem, space) <= SOLVED * problem.constant:
        return
    memset(sums, 0, width * sizeof(float))
    if problem.shared == NULL:
        memset(matrix, 0, width * width * sizeof(float))
    else:
        memcpy(matrix, problem.shared, width * width * sizeof(float))
    add_normal_equations(
        matrix, sums, problem.rows, problem.others, NULL if problem.shared == NULL else problem.weights,
        problem.weights, problem.count, size, width,
    )
    for n in range(size):
        trace += matrix[n * width + n]
    for n in range(size):
        matrix[n * width + n] += max(problem.penalties[n], SAFE_PENALTY * trace)
    cholesky(matrix, size, width)
    solve_lower(matrix, space.slope, halfway, size, width)
    if problem.bias_scale:
        # The bias is the factor's last column, kept apart so that it does not widen every row.
        solve_lower(matrix, sums, border, size, width)
        pivot = problem.count - dot(border, border, width) + problem.penalties[width]
        bias_step = space.slope[width] - dot(border, halfway, width)
        bias_step /= max(pivot, SAFE_PENALTY * size * problem.count)
        add_scaled(halfway, border, -bias_step, width)
        space.point[width] -= bias_step
    solve_upper(matrix, halfway, space.product, size, width)
    add_scaled(space.point, space.product, -1, width)
    loss[0] = <double>problem.constant + objective(problem, space.point, space.slope, False)


def solve(
    side, const float[:, ::1] other_factors, const float[::1] other_biases, const float[:, ::1] shared,
    Py_ssize_t steps, Py_ssize_t first, Py_ssize_t stop,
):
    """Updates rows `first:stop` of a side. No steps means the exact solver."""
    cdef const int64_t[::1] starts = side.rows.starts
    cdef const int32_t[::1] others = side.rows.others
    cdef const float[::1] values = side.rows.values
    cdef const float[::1] penalties = side.penalties, bias_penalties = side.bias_penalties
    cdef const float[::1] shares = side.shares
    cdef float[:, ::1] factors = side.factors
    cdef float[::1] biases = side.biases
    cdef double[::1] losses = side.losses, norms = side.norms
    cdef float mean = side.objective.mean
    cdef bint biased = side.objective.bias_penalty is not None
    cdef Py_ssize_t row, width = factors.shape[1]
    cdef float[:, ::1] per_rating = padded_rows(3, int(side.counts[first:stop].max()))
    cdef float[:, ::1] vectors = padded_rows(5, width + LANES)
    cdef float[:, ::1] matrix = padded_rows(1 if steps else width + 1, width)
    cdef Workspace space = Workspace(
        &vectors[0, 0], &vectors[1, 0], &vectors[2, 0], &vectors[3, 0], &matrix[0, 0]
    )
    cdef int32_t[::1] every_column = np.arange(width, dtype=np.int32)
    cdef Problem problem
    problem.rows, problem.shared, problem.every_column = &other_factors[0, 0], NULL, &every_column[0]
    if shared is not None:
        problem.shared = &shared[0, 0]
    problem.size, problem.width, problem.penalties = side.objective.factors, width, &vectors[4, 0]
    problem.weights, problem.targets, problem.zeros = &per_rating[0, 0], &per_rating[1, 0], &per_rating[2, 0]
    with nogil:
        for row in range(first, stop):
            problem.count, problem.others = starts[row + 1] - starts[row], &others[starts[row]]
            if not problem.count:
                memset(&factors[row, 0], 0, width * sizeof(float))
                continue
            blend(problem.penalties, 0, &shares[0], penalties[row], width)
            problem.penalties[width] = bias_penalties[row]
            pose(&problem, &values[starts[row]], &other_biases[0], mean, biased)
            memcpy(space.point, &factors[row, 0], width * sizeof(float))
            space.point[width] = biases[row]
            if steps:
                conjugate_gradient(&problem, &space, steps, &losses[row])
            else:
                newton_step(&problem, &space, &losses[row])
            memcpy(&factors[row, 0], space.point, width * sizeof(float))
            biases[row] = space.point[width]
            norms[row] = penalty_at(&problem, space.point, space.slope)


cdef hot add_squares(
    float* gram, const float* rows, const int32_t* chosen, const float* zeros, Py_ssize_t count,
    Py_ssize_t width,
) noexcept nogil:
    add_normal_equations(gram, gram + width * width, rows, chosen, NULL, zeros, count, width, width)


def upper_gram(const float[:, ::1] rows):
    """Σ x x' over the rows. Only the upper triangle has meaning."""
    cdef Py_ssize_t count = rows.shape[0], width = rows.shape[1]
    cdef int32_t[::1] every_row = np.arange(count, dtype=np.int32)
    cdef float[::1] zeros = np.zeros(count, np.float32)
    gram = padded_rows(width + 1, width)
    cdef float[:, ::1] sums = gram
    with nogil:
        add_squares(&sums[0, 0], &rows[0, 0], &every_row[0], &zeros[0], count, width)
    return gram[:width]
