# The SGD step of SVD++ and timeSVD++, on everything but y.

from libc.math cimport copysignf, fabsf
from libc.stdint cimport int32_t

from harness.native.vector cimport (
    AHEAD, add_scaled, blend, copy_scaled, dot, prefetch, prefetch_row, unlikely,
)

cdef enum:
    MOST_FACTORS = 4096


cdef struct Bias:
    float value
    float penalty


# One table of parameters. `factors` is NULL if it has no vectors.
cdef struct Term:
    Bias* biases
    float* factors
    const float* factor_penalties
    # γ, or 0 to hold the biases at zero.
    float bias_step
    # γ, and γ over the unit of the ratings.
    float decay_step
    float factor_step


# One user's ratings on one day.
cdef struct Visit:
    float deviation
    int32_t item_bin


cdef struct Problem:
    const int32_t* users
    const int32_t* items
    const float* values
    Py_ssize_t width
    float mean
    float error_limit
    Term user
    Term item
    # Each user's z.
    float* implicit
    # The rest is for timeSVD++. `visits` is NULL in SVD++.
    const Visit* visits
    const int32_t* visit_of_row
    const int32_t* period_of_visit
    Py_ssize_t n_item_bins
    Term item_bin
    Term drift
    Term day
    Term period


cdef inline void step_bias(const Term* term, Py_ssize_t row, float error) noexcept nogil:
    cdef Bias* bias = term.biases + row
    bias.value += term.bias_step * (error - bias.penalty * bias.value)


cdef inline void step_factors(
    const Term* term, Py_ssize_t row, const float* other, float error, Py_ssize_t width
) noexcept nogil:
    cdef float keep = <float>1 - term.decay_step * term.factor_penalties[row]
    blend(term.factors + row * width, keep, other, term.factor_step * error, width)


cdef inline Py_ssize_t bin_of(const Problem* m, Py_ssize_t row) noexcept nogil:
    return m.items[row] * m.n_item_bins + m.visits[m.visit_of_row[row]].item_bin


cdef inline double descend(
    Problem m, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width, bint timed, bint drifting, bint dated
) noexcept nogil:
    """Steps through these rows, and returns their squared errors.

    The flags say whether there are time terms, drifting factors, and factors for days or periods.
    """
    cdef float whole_user[MOST_FACTORS]
    cdef const float* q
    cdef Py_ssize_t row, soon, u, i, visit = 0, item_bin = 0, period = 0
    cdef float error, deviation = 0
    cdef double squares = 0
    for row in range(start, stop):
        soon = min(row + AHEAD, stop - 1)
        prefetch_row(m.user.factors + m.users[soon] * width, width)
        prefetch_row(m.implicit + m.users[soon] * width, width)
        prefetch_row(m.item.factors + m.items[soon] * width, width)
        if timed:
            # Which bin an item is in depends on the visit, so that is fetched earlier still.
            prefetch(m.visits + m.visit_of_row[min(soon + AHEAD, stop - 1)])
            prefetch(m.item_bin.biases + bin_of(&m, soon))
            prefetch(m.day.biases + m.visit_of_row[soon])
        if drifting:
            prefetch_row(m.drift.factors + m.users[soon] * width, width)
        u, i = m.users[row], m.items[row]
        q = m.item.factors + i * width
        error = m.values[row] - m.mean - m.user.biases[u].value - m.item.biases[i].value
        copy_scaled(whole_user, m.user.factors + u * width, 1, width)
        add_scaled(whole_user, m.implicit + u * width, 1, width)
        if timed:
            visit = m.visit_of_row[row]
            deviation = m.visits[visit].deviation
            item_bin = bin_of(&m, row)
            error -= (
                m.item_bin.biases[item_bin].value + deviation * m.drift.biases[u].value
                + m.day.biases[visit].value
            )
        if drifting:
            add_scaled(whole_user, m.drift.factors + u * width, deviation, width)
        if dated and m.day.factors:
            add_scaled(whole_user, m.day.factors + visit * width, 1, width)
        if dated and m.period.factors:
            period = m.period_of_visit[visit]
            add_scaled(whole_user, m.period.factors + period * width, 1, width)
        error -= dot(whole_user, q, width)
        squares += error * error
        if unlikely(fabsf(error) > m.error_limit):
            error = copysignf(m.error_limit, error)

        step_factors(&m.user, u, q, error, width)
        if drifting:
            step_factors(&m.drift, u, q, deviation * error, width)
        if dated and m.day.factors:
            step_factors(&m.day, visit, q, error, width)
        if dated and m.period.factors:
            step_factors(&m.period, period, q, error, width)
        step_factors(&m.item, i, whole_user, error, width)
        step_bias(&m.user, u, error)
        step_bias(&m.item, i, error)
        if timed:
            step_bias(&m.item_bin, item_bin, error)
            step_bias(&m.drift, u, deviation * error)
            step_bias(&m.day, visit, error)
    return squares
