# The SGD step of SVD++ and timeSVD++, on everything but y.

from libc.stdint cimport int32_t

from harness.native.vector cimport LANES, add_scaled, blend, dot, own_row

cdef enum:
    MOST_FACTORS = 4096


cdef struct Bias:
    float value
    float penalty


# One table of parameters. `factors` is NULL if it has no vectors.
cdef struct Term:
    Bias* biases
    # 1, or 0 to hold the biases at zero.
    float gate
    float* factors
    const float* factor_penalties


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
    float step
    float factor_step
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


cdef inline void add_rows(own_row total, const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t chunk, lane
    for chunk in range(width // LANES):
        for lane in range(LANES):
            total[chunk * LANES + lane] = a[chunk * LANES + lane] + b[chunk * LANES + lane]


cdef inline void step_bias(const Problem* m, Bias* bias, float error) noexcept nogil:
    bias.value += m.step * (error - bias.penalty * bias.value)


cdef inline void step_factors(
    const Problem* m, const Term* term, Py_ssize_t row, const float* other, float error, Py_ssize_t width
) noexcept nogil:
    cdef float keep = <float>1 - m.step * term.factor_penalties[row]
    blend(term.factors + row * width, keep, other, m.factor_step * error, width)


cdef inline double descend(
    Problem m, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width, bint timed, bint drifting, bint dated
) noexcept nogil:
    """Steps through these rows, and returns their squared errors.

    The flags say whether there are time terms, drifting factors, and factors for days or periods.
    """
    cdef float whole_user[MOST_FACTORS]
    cdef const float* q
    cdef Py_ssize_t row, u, i, visit = 0, period = 0
    cdef Bias* item_bin = NULL
    cdef float error, deviation = 0
    cdef double squares = 0
    for row in range(start, stop):
        u, i = m.users[row], m.items[row]
        q = m.item.factors + i * width
        error = m.values[row] - m.mean - m.user.biases[u].value - m.item.biases[i].value
        add_rows(whole_user, m.user.factors + u * width, m.implicit + u * width, width)
        if timed:
            visit = m.visit_of_row[row]
            deviation = m.visits[visit].deviation
            item_bin = m.item_bin.biases + i * m.n_item_bins + m.visits[visit].item_bin
            error -= item_bin.value + deviation * m.drift.biases[u].value + m.day.biases[visit].value
        if drifting:
            add_scaled(whole_user, m.drift.factors + u * width, deviation, width)
        if dated and m.day.factors:
            add_scaled(whole_user, m.day.factors + visit * width, 1, width)
        if dated and m.period.factors:
            period = m.period_of_visit[visit]
            add_scaled(whole_user, m.period.factors + period * width, 1, width)
        error -= dot(whole_user, q, width)

        step_factors(&m, &m.user, u, q, error, width)
        if drifting:
            step_factors(&m, &m.drift, u, q, deviation * error, width)
        if dated and m.day.factors:
            step_factors(&m, &m.day, visit, q, error, width)
        if dated and m.period.factors:
            step_factors(&m, &m.period, period, q, error, width)
        step_factors(&m, &m.item, i, whole_user, error, width)
        step_bias(&m, m.user.biases + u, error)
        step_bias(&m, m.item.biases + i, error)
        if timed:
            step_bias(&m, item_bin, m.item_bin.gate * error)
            step_bias(&m, m.drift.biases + u, m.drift.gate * deviation * error)
            step_bias(&m, m.day.biases + visit, m.day.gate * error)
        squares += error * error
    return squares
