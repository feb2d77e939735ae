# Draws whole vectors (a bias in lane 0, then the factors) from their Gaussian conditionals.

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from harness.native.linalg cimport add_normal_equations, cholesky, solve_lower, solve_upper
from harness.native.random cimport stream
from harness.native.vector cimport LANES, add_scaled, dot, hot, own_row, prefetch_row
from harness_plugins.bayesian_fm.draws cimport Error, overrelaxed
from harness_plugins.bayesian_fm.normal cimport fill_normal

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
    Py_ssize_t size
    Py_ssize_t width
    float overshoot
    uint64_t seed


cdef inline Py_ssize_t rating_of(const Problem* m, Py_ssize_t entry) noexcept nogil:
    return entry if m.positions == NULL else m.positions[entry]


cdef inline void write_design(
    const Problem* m, Py_ssize_t entry, const float* vector, own_row design
) noexcept nogil:
    """The derivative of a rating's score by the vector: x · (1, the sum of the rating's other factors)."""
    cdef const float* total = m.sums + rating_of(m, entry) * m.width
    cdef float amount = 1 if m.amounts == NULL else m.amounts[entry]
    cdef Py_ssize_t chunk, lane, n
    for chunk in range(m.width // LANES):
        for lane in range(LANES):
            n = chunk * LANES + lane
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


cdef inline void draw_in_turn(
    Problem m, Py_ssize_t width, const int32_t* members, Py_ssize_t count, float* scratch
) noexcept nogil:
    m.width = width
    cdef float* slope = scratch
    cdef float* whitened = slope + m.width
    cdef float* normals = whitened + m.width
    cdef float* step = normals + m.width
    cdef float* gram = step + m.width
    cdef float* designs = gram + m.width * m.width
    cdef const float* precision
    cdef Py_ssize_t n, member, row, lane
    cdef uint64_t state
    for n in range(count):
        member = members[n]
        row = member * m.width
        precision = m.precisions + m.groups[member] * m.width
        memset(gram, 0, m.width * m.width * sizeof(float))
        for lane in range(m.size):
            slope[lane] = precision[lane] * (m.means[row + lane] - m.vectors[row + lane])
            gram[lane * m.width + lane] = precision[lane]
        add_ratings(&m, member, gram, slope, designs)
        state = stream(m.seed, member)
        fill_normal(normals, m.width, &state)
        cholesky(gram, m.size, m.width)
        solve_lower(gram, slope, whitened, m.size, m.width)
        for lane in range(m.size):
            whitened[lane] = overrelaxed(whitened[lane], normals[lane], m.overshoot)
        solve_upper(gram, whitened, step, m.size, m.width)
        take_step(&m, member, step, designs)


cdef hot draw_members(Problem m, const int32_t* members, Py_ssize_t count, float* scratch) noexcept nogil:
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
    cdef float[:, ::1] scratch = padded_rows(4 + width + (0 if sums is None else BATCH), width)
    cdef Problem problem = Problem(
        &starts[0], NULL, NULL, NULL, <Error*>&errors[0, 0], NULL, NULL, &vectors[0, 0], &means[0, 0],
        &groups[0], &doubts[0], &squares[0], &precisions[0, 0], block.size, width, overshoot, seed,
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
        draw_members(problem, &members[0], members.shape[0], &scratch[0, 0])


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
