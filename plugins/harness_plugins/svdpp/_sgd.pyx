# One epoch over the grid. A strip of users sums its z, takes its SGD steps, and works out its pull on y.

from libc.math cimport pow, sqrt
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memcpy, memset

from harness.native.vector cimport AHEAD, LANES, add_scaled, hot, prefetch_row
from harness_plugins.svd.crossing cimport BlockKernel, Crossing, cross_bands, crossing_of, take_strips
from harness_plugins.svdpp._step cimport Bias, Problem, Term, Visit, descend


cdef inline void add_across_at(
    float* totals, const int32_t* targets, const float* rows, const int32_t* sources, Py_ssize_t count,
    Py_ssize_t width,
) noexcept nogil:
    cdef Py_ssize_t n, soon
    for n in range(count):
        soon = min(n + AHEAD, count - 1)
        if width > 2 * LANES:
            prefetch_row(totals + targets[soon] * width, width)
            prefetch_row(rows + sources[soon] * width, width)
        add_scaled(totals + targets[n] * width, rows + sources[n] * width, 1, width)


cdef hot add_across(
    float* totals, const int32_t* targets, const float* rows, const int32_t* sources, Py_ssize_t count,
    Py_ssize_t width,
) noexcept nogil:
    """totals[targets[n]] += rows[sources[n]], for each n."""
    # With a constant width the compiler unrolls the loops over a row.
    if width == LANES:
        add_across_at(totals, targets, rows, sources, count, LANES)
    elif width == 2 * LANES:
        add_across_at(totals, targets, rows, sources, count, 2 * LANES)
    elif width == 3 * LANES:
        add_across_at(totals, targets, rows, sources, count, 3 * LANES)
    elif width == 4 * LANES:
        add_across_at(totals, targets, rows, sources, count, 4 * LANES)
    else:
        add_across_at(totals, targets, rows, sources, count, width)


cdef inline double descend_at(Problem m, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width) noexcept nogil:
    # Constant flags give the two usual models loops without branches.
    if not m.visits:
        return descend(m, start, stop, width, False, False, False)
    if m.drift.factors and not m.day.factors and not m.period.factors:
        return descend(m, start, stop, width, True, True, False)
    return descend(m, start, stop, width, True, m.drift.factors != NULL, True)


cdef hot descend_block(
    const void* problem, Py_ssize_t start, Py_ssize_t stop, double* squares
) noexcept nogil:
    cdef Problem m = (<const Problem*>problem)[0]
    if m.width == LANES:
        squares[0] += descend_at(m, start, stop, LANES)
    elif m.width == 2 * LANES:
        squares[0] += descend_at(m, start, stop, 2 * LANES)
    elif m.width == 3 * LANES:
        squares[0] += descend_at(m, start, stop, 3 * LANES)
    elif m.width == 4 * LANES:
        squares[0] += descend_at(m, start, stop, 4 * LANES)
    else:
        squares[0] += descend_at(m, start, stop, m.width)


cdef hot begin_users(
    Problem m, const int64_t* counts, float* whole, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    """Turns sums of y into z, and keeps the starting p in `whole`."""
    cdef Py_ssize_t u, n
    cdef float scale
    for u in range(first, end):
        scale = <float>(1 / sqrt(max(counts[u], 1)))
        for n in range(u * m.width, (u + 1) * m.width):
            m.implicit[n] *= scale
    memcpy(whole + first * m.width, m.user.factors + first * m.width, (end - first) * m.width * sizeof(float))


cdef hot end_users(
    Problem m, const int64_t* counts, float* whole, Py_ssize_t first, Py_ssize_t end
) noexcept nogil:
    """Leaves p + z in `whole`, and in place of z the user's pull on each y: Σ e·q / √n.

    With d = 1 − γλ, n steps take p to dⁿp + γ Σ dᵗ e·q. So the sum can be read from how far p has moved.
    """
    cdef Py_ssize_t u, n
    cdef double keep, kept, weight
    cdef float gain, before, p
    for u in range(first, end):
        if not counts[u]:
            continue
        keep = <float>1 - m.user.decay_step * m.user.factor_penalties[u]
        kept = pow(keep, counts[u])
        weight = counts[u] if keep == 1 else (1 - kept) / (1 - keep)
        gain = <float>(sqrt(counts[u]) / (weight * m.user.decay_step))
        for n in range(u * m.width, (u + 1) * m.width):
            p, before = m.user.factors[n], whole[n]
            whole[n] = p + m.implicit[n]
            m.implicit[n] = gain * (p - <float>kept * before)


cdef Term term_of(term, double step, double unit):
    cdef float[:, ::1] biases = term.biases, factors = term.factors
    cdef const float[::1] factor_penalties = term.factor_penalties
    cdef Term pointers
    pointers.biases = <Bias*>&biases[0, 0]
    pointers.factors = &factors[0, 0] if factors.shape[1] else NULL
    pointers.factor_penalties = &factor_penalties[0]
    pointers.bias_step = step if term.biased else 0
    pointers.decay_step, pointers.factor_step = step, step / unit
    return pointers


cdef void add_time(Problem* m, time, double step, double unit):
    cdef const Visit[::1] visits = time.visits
    cdef const int32_t[::1] visit_of_row = time.visit_of_row, period_of_visit = time.period_of_visit
    m.visits, m.visit_of_row, m.period_of_visit = &visits[0], &visit_of_row[0], &period_of_visit[0]
    m.n_item_bins = time.n_item_bins
    m.item_bin, m.drift = term_of(time.item_bin, step, unit), term_of(time.drift, step, unit)
    m.day, m.period = term_of(time.day, step, unit), term_of(time.period, step, unit)


def run_strips(descent, double step, route):
    """One thread's share of an epoch."""
    grid = descent.grid
    cdef const int64_t[::1] counts = descent.user_counts, first_users = descent.first_users
    cdef const int32_t[::1] users = grid.users, items = grid.items
    cdef const float[::1] values = grid.values
    cdef const float[:, ::1] y = descent.implicit.factors
    cdef float[:, ::1] z = descent.user_scratch, whole = descent.whole_users
    cdef Problem m
    memset(&m, 0, sizeof(m))
    m.users, m.items, m.values, m.implicit, m.width = &users[0], &items[0], &values[0], &z[0, 0], z.shape[1]
    m.mean, m.error_limit = descent.mean, descent.error_limit
    m.user, m.item = term_of(descent.user, step, descent.unit), term_of(descent.item, step, descent.unit)
    if descent.time is not None:
        add_time(&m, descent.time, step * descent.time.rate, descent.unit)

    cdef Crossing c = crossing_of(grid, route)
    cdef Py_ssize_t turn, first, end, start, stop
    with nogil:
        while take_strips(&c):
            for turn in range(c.first, c.end):
                first, end = first_users[c.strips[turn]], first_users[c.strips[turn] + 1]
                start, stop = c.starts[c.strips[turn] * c.n_bands], c.starts[(c.strips[turn] + 1) * c.n_bands]
                memset(m.implicit + first * m.width, 0, (end - first) * m.width * sizeof(float))
                add_across(m.implicit, m.users + start, &y[0, 0], m.items + start, stop - start, m.width)
                begin_users(m, &counts[0], &whole[0, 0], first, end)
            cross_bands(&c, <BlockKernel>descend_block, &m)
            for turn in range(c.first, c.end):
                first, end = first_users[c.strips[turn]], first_users[c.strips[turn] + 1]
                end_users(m, &counts[0], &whole[0, 0], first, end)


def add_pulls(
    grid, Py_ssize_t first_band, Py_ssize_t end_band, const float[:, ::1] by_user, float[:, ::1] by_item
):
    """Adds each user's row to those of the user's items in these bands, in the order of the grid."""
    cdef const int64_t[::1] starts = grid.starts
    cdef const int32_t[::1] users = grid.users, items = grid.items
    cdef Py_ssize_t n_strips = grid.n_strips, n_bands = grid.n_bands, width = by_user.shape[1]
    cdef Py_ssize_t strip, start, stop
    with nogil:
        for strip in range(n_strips):
            start, stop = starts[strip * n_bands + first_band], starts[strip * n_bands + end_band]
            add_across(&by_item[0, 0], &items[start], &by_user[0, 0], &users[start], stop - start, width)
