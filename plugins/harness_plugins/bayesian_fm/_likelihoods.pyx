# Passes over the ratings in the order of their owners: owner u has rows `starts[u]:starts[u + 1]`.

from libc.math cimport sqrt, sqrtf
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from harness.native.random cimport stream
from harness.native.vector cimport hot
from harness_plugins.bayesian_fm.draws cimport Error
from harness_plugins.bayesian_fm.normal cimport (
    NORMAL_BATCH, draw_between, fill_normal, fill_uniform, logarithm,
)

cdef enum:
    # A level is stored in one byte.
    LEVELS = 256


cdef struct Ordinal:
    const int64_t* starts
    const uint8_t* levels
    float* latents
    Error* errors
    # A row of n_levels + 1 for each owner. Level l lies between cuts l and l + 1.
    float* cuts
    Py_ssize_t n_levels
    # For each cut.
    const float* centres
    const float* precisions
    # The usual precision that one rating of each level gives to the cuts on either side.
    const float* stiffness


# Sums over one owner's ratings of one level: w is the weight, z the latent value and e the residual.
cdef struct Moments:
    double n
    double w
    double wz
    double wzz
    double we
    double wez


cdef inline void sum_moments(const Ordinal* m, Py_ssize_t owner, Moments* moments) noexcept nogil:
    cdef Moments* level
    cdef double w, z, we
    cdef Py_ssize_t row
    memset(moments, 0, m.n_levels * sizeof(Moments))
    for row in range(m.starts[owner], m.starts[owner + 1]):
        level = moments + m.levels[row]
        w, z = m.errors[row].weight, m.latents[row]
        we = w * m.errors[row].residual
        level.n += 1
        level.w += w
        level.wz += w * z
        level.wzz += w * z * z
        level.we += we
        level.wez += we * z


cdef inline void move_cuts(
    const Ordinal* m, float* cuts, Moments* moments, const float* normals, const float* uniforms
) noexcept nogil:
    """A Metropolis step for each cut, in which the latent values on both sides stretch along with it.

    Were they to stay put, as in a plain Gibbs draw, they would pin the cut between its nearest two.
    """
    cdef Moments* below
    cdef Moments* above
    cdef double low, high, under, over, slope, curvature, stiffness, step, gain
    cdef double a, b, c, d
    cdef Py_ssize_t cut
    for cut in range(1, m.n_levels):
        below, above = moments + cut - 1, moments + cut
        low, high = cuts[cut - 1], cuts[cut + 1]
        under, over = cuts[cut] - low, high - cuts[cut]
        # A latent value z moves by step · (a + b z) below the cut, and by step · (c + d z) above it.
        a, b, c, d = -low / under, 1 / under, high / over, -1 / over
        slope = a * below.we + b * below.wez + c * above.we + d * above.wez
        slope += m.precisions[cut] * (cuts[cut] - m.centres[cut])
        curvature = a * a * below.w + 2 * a * b * below.wz + b * b * below.wzz
        curvature += c * c * above.w + 2 * c * d * above.wz + d * d * above.wzz + m.precisions[cut]
        stiffness = below.n * m.stiffness[cut - 1] + above.n * m.stiffness[cut]
        step = 2 * normals[cut] / sqrt(curvature + stiffness)
        if not low < <float>(cuts[cut] + step) < high:
            continue
        gain = below.n * logarithm(<float>(1 + b * step)) + above.n * logarithm(<float>(1 + d * step))
        if logarithm(uniforms[cut]) < gain - step * (slope + step * curvature / 2):
            cuts[cut] += <float>step
            stretch(above, step * c, step * d)


cdef inline void stretch(Moments* level, double shift, double rate) noexcept nogil:
    """The sums once each latent value z, and so its residual, has grown by shift + rate · z."""
    cdef double w_growth = shift * level.w + rate * level.wz, wz_growth = shift * level.wz + rate * level.wzz
    level.we += w_growth
    level.wez = shift * level.we + (1 + rate) * (level.wez + wz_growth)
    level.wz += w_growth
    level.wzz = shift * level.wz + (1 + rate) * (level.wzz + wz_growth)


cdef hot draw_cuts(Ordinal m, Py_ssize_t first, Py_ssize_t stop, uint64_t* state) noexcept nogil:
    cdef Moments moments[LEVELS]
    cdef float normals[LEVELS]
    cdef float uniforms[LEVELS]
    cdef Py_ssize_t owner, used = LEVELS
    for owner in range(first, stop):
        if m.starts[owner] == m.starts[owner + 1]:
            continue
        if used + m.n_levels > LEVELS:
            fill_normal(normals, LEVELS, state)
            fill_uniform(uniforms, LEVELS, state)
            used = 0
        sum_moments(&m, owner, moments)
        move_cuts(&m, m.cuts + owner * (m.n_levels + 1), moments, normals + used, uniforms + used)
        used += m.n_levels


cdef hot draw_latents(Ordinal m, Py_ssize_t owner, Py_ssize_t stop, uint64_t* state) noexcept nogil:
    cdef float lows[NORMAL_BATCH]
    cdef float highs[NORMAL_BATCH]
    cdef float draws[NORMAL_BATCH]
    cdef float scores[NORMAL_BATCH]
    cdef float roots[NORMAL_BATCH]
    cdef const float* cut
    cdef Py_ssize_t first = m.starts[owner], length, n
    while first < m.starts[stop]:
        length = min(<Py_ssize_t>NORMAL_BATCH, m.starts[stop] - first)
        for n in range(length):
            while m.starts[owner + 1] <= first + n:
                owner += 1
            cut = m.cuts + owner * (m.n_levels + 1) + m.levels[first + n]
            lows[n], highs[n] = cut[0], cut[1]
        for n in range(length):
            scores[n] = m.latents[first + n] - m.errors[first + n].residual
            roots[n] = sqrtf(m.errors[first + n].weight)
            lows[n], highs[n] = (lows[n] - scores[n]) * roots[n], (highs[n] - scores[n]) * roots[n]
        draw_between(lows, highs, draws, length, state)
        for n in range(length):
            draws[n] /= roots[n]
            m.latents[first + n] = scores[n] + draws[n]
        for n in range(length):
            m.errors[first + n].residual = draws[n]
        first += length


def draw_ordinal(ordinal, Py_ssize_t first, Py_ssize_t stop, float[:, ::1] errors, uint64_t seed):
    """Draws these owners' cuts, if there is more than one, and then their ratings' latent values."""
    cdef const int64_t[::1] starts = ordinal.starts
    cdef const uint8_t[::1] levels = ordinal.levels
    cdef const float[::1] centres = ordinal.centres, precisions = ordinal.precisions
    cdef const float[::1] stiffness = ordinal.stiffness
    cdef float[::1] latents = ordinal.latents
    cdef float[:, ::1] cuts = ordinal.cuts
    cdef Ordinal m = Ordinal(
        &starts[0], &levels[0], &latents[0], <Error*>&errors[0, 0], &cuts[0, 0], cuts.shape[1] - 1,
        &centres[0], &precisions[0], &stiffness[0],
    )
    cdef uint64_t state = stream(seed, first)
    with nogil:
        if m.n_levels > 2:
            draw_cuts(m, first, stop, &state)
        draw_latents(m, first, stop, &state)


def set_weights(
    const int64_t[::1] starts, Py_ssize_t first, Py_ssize_t stop, const int32_t[::1] items,
    const float[::1] by_user, const float[::1] by_item, float[:, ::1] errors,
):
    cdef Error* error = <Error*>&errors[0, 0]
    cdef Py_ssize_t user, row
    cdef float own
    with nogil:
        for user in range(first, stop):
            own = by_user[user]
            for row in range(starts[user], starts[user + 1]):
                error[row].weight = own * by_item[items[row]]
