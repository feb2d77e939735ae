# Draws whole vectors (a bias in lane 0, then the factors) from their Gaussian conditionals.

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint64_t

from harness.native.linalg cimport add_normal_equations, cholesky, solve_lower, solve_upper
from harness.native.random cimport stream
from harness.native.vector cimport (
    LANES, add_scaled, clear, copy_scaled, dot, hot, own_row, prefetch_row, whole_chunks,
)
from harness_plugins.bayesian_fm.draws cimport Error, overrelaxed
from harness_plugins.bayesian_fm.normal cimport fill_normal

import numpy as np

from harness.native import padded_rows

cdef enum:
    BATCH = 128


cdef struct Problem:
    # See `Entries`.
    const int64_t* starts
    const int32_t* positions
    const int32_t* partners
    const float* amounts
    # For each rating. Without sums, the partner's design is all that a vector meets.
    Error* errors
    float* sums
    const float* designs
    # For each member.
    float* vectors
    const float* means
    const int32_t* groups
    float* doubts
    float* squares
    # For each group.
    const float* precisions
    # 1 in the first `size` lanes, and then 0.
    const float* in_use
    Py_ssize_t size
    Py_ssize_t width
    float overshoot
    uint64_t seed


cdef struct Scratch:
    # Rows.
    float* slope
    float* halfway
    float* step
    float* deviations
    # Two rows, `width` rows and BATCH rows.
    float* normals
    float* matrix
    float* designs


cdef inline Py_ssize_t rating_of(const Problem* m, Py_ssize_t entry) noexcept nogil:
    return entry if m.positions == NULL else m.positions[entry]


cdef inline void write_design(
    const Problem* m, Py_ssize_t entry, const float* vector, own_row design
) noexcept nogil:
    """The derivative of a rating's score by the vector: x · (1, the sum of the rating's other factors)."""
    cdef const float* total = m.sums + rating_of(m, entry) * m.width
    cdef float amount = 1 if m.amounts == NULL else m.amounts[entry]
    cdef Py_ssize_t n
    for n in range(whole_chunks(m.width)):
        design[n] = amount * (total[n] - amount * vector[n])
    design[0] = amount


cdef inline void add_ratings(
    const Problem* m, Py_ssize_t member, float* gram, float* slope, float* designs
) noexcept nogil:
    cdef float weights[BATCH]
    cdef float targets[BATCH]
    cdef int32_t in_turn[BATCH]
    cdef Py_ssize_t first = m.starts[member], length, n
    cdef Error error
    while first < m.starts[member + 1]:
        length = min(<Py_ssize_t>BATCH, m.starts[member + 1] - first)
        for n in range(length):
            error = m.errors[rating_of(m, first + n)]
            weights[n] = error.weight
            targets[n] = error.weight * error.residual
        if m.sums != NULL:
            for n in range(length):
                prefetch_row(m.sums + rating_of(m, first + n) * m.width, m.width)
            for n in range(length):
                write_design(m, first + n, m.vectors + member * m.width, designs + n * m.width)
                in_turn[n] = n
        add_normal_equations(
            gram, slope, m.designs if m.sums == NULL else designs,
            m.partners + first if m.sums == NULL else in_turn, weights, targets, length, m.size, m.width,
        )
        first += length


cdef inline void take_step(const Problem* m, Py_ssize_t member, float* step, float* designs) noexcept nogil:
    """Moves the vector, and with it its ratings' residuals and sums."""
    cdef float* vector = m.vectors + member * m.width
    cdef float changes[BATCH]
    cdef float moved = 0, squares = 0
    cdef Py_ssize_t first = m.starts[member], length, n
    cdef Error* error
    while first < m.starts[member + 1]:
        length = min(<Py_ssize_t>BATCH, m.starts[member + 1] - first)
        if m.sums == NULL:
            for n in range(length):
                changes[n] = dot(m.designs + m.partners[first + n] * m.width, step, m.width)
        else:
            for n in range(length):
                write_design(m, first + n, vector, designs + n * m.width)
            for n in range(length):
                changes[n] = dot(designs + n * m.width, step, m.width)
                add_scaled(m.sums + rating_of(m, first + n) * m.width, step, designs[n * m.width], m.width)
        for n in range(length):
            error = m.errors + rating_of(m, first + n)
            error.residual -= changes[n]
            moved += changes[n] * changes[n]
            squares += error.weight * error.residual * error.residual
        first += length
    add_scaled(vector, step, 1, m.width)
    m.squares[member] = squares
    # On average a step's square is 2 · (1 + overshoot) times the conditional variance.
    m.doubts[member] = moved / (2 * (1 + m.overshoot) * (m.starts[member + 1] - m.starts[member]))


cdef inline void draw_by_factors(
    const Problem* m, Py_ssize_t member, const float* precision, const Scratch* s, uint64_t* state
) noexcept nogil:
    """Finds the step from a system with a row for each factor."""
    cdef Py_ssize_t lane
    clear(s.matrix, m.width * m.width)
    for lane in range(m.size):
        s.matrix[lane * m.width + lane] = precision[lane]
    add_ratings(m, member, s.matrix, s.slope, s.designs)
    cholesky(s.matrix, m.size, m.width)
    solve_lower(s.matrix, s.slope, s.halfway, m.size, m.width)
    fill_normal(s.normals, m.width, state)
    for lane in range(m.size):
        s.halfway[lane] = overrelaxed(s.halfway[lane], s.normals[lane], m.overshoot)
    solve_upper(s.matrix, s.halfway, s.step, m.size, m.width)


cdef inline void draw_by_ratings(
    const Problem* m, Py_ssize_t member, const float* precision, const Scratch* s, uint64_t* state
) noexcept nogil:
    """Finds a step with the same distribution from a system with a row for each rating.

    In units of the prior's and the noise's deviations, it is g + Z'(I + ZZ')⁻¹(h − Zg). Z holds the designs,
    g is a draw towards the prior mean, and h one towards the residuals.
    """
    cdef Py_ssize_t first = m.starts[member], count = m.starts[member + 1] - first, n, other, lane
    cdef Py_ssize_t padded = (count + LANES - 1) // LANES * LANES
    cdef float* design
    cdef Error error
    cdef float gain
    fill_normal(s.normals, m.width + padded, state)
    for lane in range(m.width):
        s.deviations[lane] = m.in_use[lane] / sqrtf(precision[lane])
        s.step[lane] = overrelaxed(s.deviations[lane] * s.slope[lane], s.normals[lane], m.overshoot)
    clear(s.matrix, padded * padded)
    clear(s.slope, padded)
    for n in range(count):
        design, error = s.designs + n * m.width, m.errors[rating_of(m, first + n)]
        if m.sums == NULL:
            copy_scaled(design, m.designs + m.partners[first + n] * m.width, 1, m.width)
        else:
            write_design(m, first + n, m.vectors + member * m.width, design)
        gain = sqrtf(error.weight)
        for lane in range(m.width):
            design[lane] *= gain * s.deviations[lane]
        s.slope[n] = overrelaxed(gain * error.residual, s.normals[m.width + n], m.overshoot)
        s.slope[n] -= dot(design, s.step, m.width)
        for other in range(n + 1):
            s.matrix[other * padded + n] = (other == n) + dot(design, s.designs + other * m.width, m.width)
    cholesky(s.matrix, count, padded)
    solve_lower(s.matrix, s.slope, s.halfway, count, padded)
    solve_upper(s.matrix, s.halfway, s.normals, count, padded)
    for n in range(count):
        add_scaled(s.step, s.designs + n * m.width, s.normals[n], m.width)
    for lane in range(m.width):
        s.step[lane] *= s.deviations[lane]


cdef inline void draw_in_turn(
    Problem m, Py_ssize_t width, const int32_t* members, Py_ssize_t count, Scratch s
) noexcept nogil:
    m.width = width
    cdef const float* precision
    cdef Py_ssize_t n, member, row, lane
    cdef uint64_t state
    for n in range(count):
        member = members[n]
        row, state = member * width, stream(m.seed, member)
        precision = m.precisions + m.groups[member] * width
        for lane in range(width):
            s.slope[lane] = m.in_use[lane] * precision[lane] * (m.means[row + lane] - m.vectors[row + lane])
        if m.starts[member + 1] - m.starts[member] <= min(m.size // 2, <Py_ssize_t>BATCH):
            draw_by_ratings(&m, member, precision, &s, &state)
        else:
            draw_by_factors(&m, member, precision, &s, &state)
        take_step(&m, member, s.step, s.designs)


cdef hot draw_members(Problem m, const int32_t* members, Py_ssize_t count, Scratch scratch) noexcept nogil:
    # The usual widths are compiled apart, with their short loops unrolled.
    if m.width == LANES:
        draw_in_turn(m, LANES, members, count, scratch)
    elif m.width == 2 * LANES:
        draw_in_turn(m, 2 * LANES, members, count, scratch)
    else:
        draw_in_turn(m, m.width, members, count, scratch)


def draw_vectors(
    block, const int32_t[::1] members, float[:, ::1] errors, float[:, ::1] sums, const float[:, ::1] designs,
    float overshoot, uint64_t seed,
):
    cdef const int64_t[::1] starts = block.entries.starts
    cdef const int32_t[::1] positions = block.entries.positions, partners = block.entries.partners
    cdef const float[::1] amounts = block.entries.amounts
    cdef const int32_t[::1] groups = block.prior.groups
    cdef const float[:, ::1] means = block.prior.means, precisions = block.prior.precisions
    cdef float[:, ::1] vectors = block.vectors
    cdef float[::1] doubts = block.doubts, squares = block.squares
    cdef Py_ssize_t width = vectors.shape[1]
    cdef const float[::1] in_use = (np.arange(width) < block.size).astype(np.float32)
    cdef float[:, ::1] rows = padded_rows(6 + width + BATCH, width)
    cdef Scratch scratch = Scratch(
        &rows[0, 0], &rows[1, 0], &rows[2, 0], &rows[3, 0], &rows[4, 0], &rows[6, 0], &rows[6 + width, 0]
    )
    cdef Problem problem = Problem(
        &starts[0], NULL, NULL, NULL, <Error*>&errors[0, 0], NULL, NULL, &vectors[0, 0], &means[0, 0],
        &groups[0], &doubts[0], &squares[0], &precisions[0, 0], &in_use[0], block.size, width, overshoot,
        seed,
    )
    if positions is not None:
        problem.positions = &positions[0]
    if amounts is not None:
        problem.amounts = &amounts[0]
    if sums is None:
        problem.partners, problem.designs = &partners[0], &designs[0, 0]
    else:
        problem.sums = &sums[0, 0]
    with nogil:
        draw_members(problem, &members[0], members.shape[0], scratch)


def number_waves(entries, int32_t[::1] latest, int32_t[::1] waves):
    """Puts each member in the wave after the latest one that has any of its ratings."""
    cdef const int64_t[::1] starts = entries.starts
    cdef const int32_t[::1] positions = entries.positions
    cdef Py_ssize_t member, entry
    with nogil:
        for member in range(waves.shape[0]):
            for entry in range(starts[member], starts[member + 1]):
                waves[member] = max(waves[member], latest[positions[entry]] + 1)
            for entry in range(starts[member], starts[member + 1]):
                latest[positions[entry]] = waves[member]
