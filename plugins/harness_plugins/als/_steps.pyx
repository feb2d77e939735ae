# How the problems of problem.pxd are minimised: by conjugate gradient, or by one Newton step.

from harness.native.linalg cimport add_normal_equations, cholesky, solve_lower, solve_upper
from harness.native.vector cimport LANES, add_scaled, blend, clear, copy_scaled, dot, hot
from harness_plugins.als.problem cimport Problem, evaluate


cdef hot evaluate_any_width(
    const Problem* problem, const float* targets, const float* v, float* slope, bint whole, float* value
) noexcept nogil:
    # Given a constant width, the compiler keeps whole vectors in registers.
    if problem.width == 16:
        value[0] = evaluate(problem, targets, v, slope, whole, 16)
    elif problem.width == 32:
        value[0] = evaluate(problem, targets, v, slope, whole, 32)
    elif problem.width == 48:
        value[0] = evaluate(problem, targets, v, slope, whole, 48)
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


cdef inline void add_down_panel(
    float* sums, const float* panel, const float* vectors, Py_ssize_t first, Py_ssize_t stop, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t n, member
    for n in range(first, stop):
        for member in range(TEAM):
            add_scaled(sums + member * LANES, panel + n * LANES, vectors[member * (width + LANES) + n], LANES)


cdef hot multiply_shared(const Team* team, const float* vectors, bint whole) noexcept nogil:
    """Gv for each member's v. Unless `whole`, a vector with the same product with v, from half of G."""
    cdef float sums[TEAM * LANES]
    cdef const float* panel
    cdef Py_ssize_t chunk, column, member, lane, size = team.problems[0].size, width = team.problems[0].width
    cdef float above = 1 if whole else 2
    if team.problems[0].shared == NULL:
        return
    for chunk in range(width // LANES):
        column = chunk * LANES
        panel = team.problems[0].shared + column * width
        for member in range(TEAM):
            clear(sums + member * LANES, LANES)
        add_down_panel(sums, panel, vectors, 0, column, width)
        for member in range(TEAM):
            for lane in range(LANES):
                sums[member * LANES + lane] *= above
        add_down_panel(sums, panel, vectors, column, size if whole else min(size, column + LANES), width)
        for member in range(TEAM):
            copy_scaled(team.shared_products + member * width + column, sums + member * LANES, 1, LANES)


cdef inline void measure_slope(const Problem* problem, Workspace* space) noexcept nogil:
    """The steepness is the slope's squared length, in the scales of the problem."""
    cdef float bias = space.slope[problem.width]
    copy_scaled(space.product, space.slope, problem.scale, problem.width)
    space.steepness = dot(space.product, space.slope, problem.width) + problem.bias_scale * bias * bias
    # Stopping at so small a gain also keeps dying factors from reaching the slow subnormal numbers.
    space.solved = space.steepness <= <float>1e-14 * problem.constant


cdef inline void aim(const Problem* problem, Workspace* space, bint first) noexcept nogil:
    """Chooses the next preconditioned, conjugate direction."""
    cdef Py_ssize_t width = problem.width
    cdef float previous = space.steepness
    measure_slope(problem, space)
    cdef float keep = 0 if first else space.steepness / previous
    blend(space.direction, keep, space.slope, -problem.scale, width)
    space.direction[width] = keep * space.direction[width] - problem.bias_scale * space.slope[width]


cdef inline void advance(const Problem* problem, Workspace* space, bint last) noexcept nogil:
    # No step follows the last, so its slope may be left incomplete.
    cdef float length = space.steepness / curvature(problem, space.direction, space.product, not last)
    add_scaled(space.slope, space.product, length, problem.width + LANES)
    add_scaled(space.point, space.direction, length, problem.width + LANES)
    space.loss -= length * space.steepness


cdef hot take_newton_step(const Problem* problem, Workspace* space, float* matrix) noexcept nogil:
    cdef const float* panel_row
    cdef Py_ssize_t n, chunk, size = problem.size, width = problem.width
    cdef float* border = matrix + width * width
    cdef float* halfway = space.direction
    cdef float* sums = space.product
    cdef float trace = 0, pivot, bias_step
    # The least penalty, as a share of the diagonal's sum, with which a float32 Cholesky does not break down.
    # It only shortens a step, so the minimum stays where it is.
    cdef float safe_penalty = 1e-6
    measure_slope(problem, space)
    if space.solved:
        return
    clear(sums, width)
    if problem.shared == NULL:
        clear(matrix, width * width)
    else:
        for chunk in range(width // LANES):
            for n in range(width):
                panel_row = problem.shared + (chunk * width + n) * LANES
                copy_scaled(matrix + n * width + chunk * LANES, panel_row, 1, LANES)
    add_normal_equations(
        matrix, sums, problem.rows, problem.others, NULL if problem.shared == NULL else problem.weights,
        problem.weights, problem.count, size, width,
    )
    for n in range(size):
        trace += matrix[n * width + n]
    for n in range(size):
        matrix[n * width + n] += max(problem.penalties[n], safe_penalty * trace)
    cholesky(matrix, size, width)
    solve_lower(matrix, space.slope, halfway, size, width)
    if problem.bias_scale:
        # The bias is the factor's last column, kept apart so that it does not widen every row.
        solve_lower(matrix, sums, border, size, width)
        pivot = problem.count - dot(border, border, width) + problem.penalties[width]
        bias_step = space.slope[width] - dot(border, halfway, width)
        bias_step /= max(pivot, safe_penalty * size * problem.count)
        add_scaled(halfway, border, -bias_step, width)
        space.point[width] -= bias_step
    solve_upper(matrix, halfway, space.product, size, width)
    add_scaled(space.point, space.product, -1, width)


cdef inline void measure_losses(Team* team, bint with_slopes) noexcept nogil:
    cdef Py_ssize_t n
    cdef Workspace* space
    multiply_shared(team, team.spaces[0].point, with_slopes)
    for n in range(team.count):
        space = team.spaces + n
        space.loss, space.solved = team.problems[n].constant, False
        space.loss += objective(team.problems + n, space.point, space.slope, with_slopes)


cdef hot take_steps(Team* team, Py_ssize_t steps) noexcept nogil:
    cdef Py_ssize_t step, n
    for step in range(steps):
        for n in range(team.count):
            if not team.spaces[n].solved:
                aim(team.problems + n, team.spaces + n, step == 0)
        multiply_shared(team, team.spaces[0].direction, step + 1 < steps)
        for n in range(team.count):
            if not team.spaces[n].solved:
                advance(team.problems + n, team.spaces + n, step + 1 == steps)


cdef void minimise(Team* team, Py_ssize_t steps) noexcept nogil:
    cdef Py_ssize_t n
    measure_losses(team, True)
    if steps:
        take_steps(team, steps)
    else:
        for n in range(team.count):
            take_newton_step(team.problems + n, team.spaces + n, team.matrix)
        measure_losses(team, False)
