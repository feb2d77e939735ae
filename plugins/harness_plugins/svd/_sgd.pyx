from libc.math cimport copysignf, fabsf
from libc.stdint cimport int32_t

from harness.native.vector cimport AHEAD, LANES, blend_pair, hot, prefetch_row, unlikely
from harness_plugins.svd.crossing cimport BlockKernel, Crossing, cross_bands, crossing_of, take_strips
from harness_plugins.svd.narrow cimport any_dot


# 1 − γλ: the share of a parameter that a step leaves.
cdef struct Kept:
    float bias
    float factors


cdef struct Side:
    float* factors
    float* biases
    const Kept* kept


cdef struct Problem:
    const int32_t* users
    const int32_t* items
    # Less the mean.
    const float* values
    Side user
    Side item
    Py_ssize_t width
    float factor_step
    float bias_step
    float largest_error


cdef inline float descend(Problem m, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t row, soon, u, i
    cdef float error, user_bias, item_bias, squares = 0
    cdef float* p
    cdef float* q
    for row in range(start, stop):
        soon = min(row + AHEAD, stop - 1)
        prefetch_row(m.user.factors + m.users[soon] * width, width)
        prefetch_row(m.item.factors + m.items[soon] * width, width)
        u, i = m.users[row], m.items[row]
        p, q = m.user.factors + u * width, m.item.factors + i * width
        user_bias, item_bias = m.user.biases[u], m.item.biases[i]
        error = m.values[row] - user_bias - item_bias - any_dot(p, q, width)
        squares += error * error
        if unlikely(fabsf(error) > m.largest_error):
            error = copysignf(m.largest_error, error)
        blend_pair(p, m.user.kept[u].factors, q, m.item.kept[i].factors, m.factor_step * error, width)
        error *= m.bias_step
        m.user.biases[u] = m.user.kept[u].bias * user_bias + error
        m.item.biases[i] = m.item.kept[i].bias * item_bias + error
    return squares


cdef hot descend_block(
    const void* problem, Py_ssize_t start, Py_ssize_t stop, double* squares
) noexcept nogil:
    cdef Problem m = (<const Problem*>problem)[0]
    # With a constant width the compiler unrolls the loops and keeps both rows in registers.
    if m.width == 1:
        squares[0] += descend(m, start, stop, 1)
    elif m.width == 4:
        squares[0] += descend(m, start, stop, 4)
    elif m.width == LANES:
        squares[0] += descend(m, start, stop, LANES)
    elif m.width == 2 * LANES:
        squares[0] += descend(m, start, stop, 2 * LANES)
    elif m.width == 3 * LANES:
        squares[0] += descend(m, start, stop, 3 * LANES)
    elif m.width == 4 * LANES:
        squares[0] += descend(m, start, stop, 4 * LANES)
    elif m.width == 7 * LANES:
        squares[0] += descend(m, start, stop, 7 * LANES)
    elif m.width == 8 * LANES:
        squares[0] += descend(m, start, stop, 8 * LANES)
    else:
        squares[0] += descend(m, start, stop, m.width)


cdef Side side_of(side):
    cdef float[:, ::1] factors = side.factors, kept = side.kept
    cdef float[::1] biases = side.biases
    return Side(&factors[0, 0], &biases[0], <Kept*>&kept[0, 0])


def run_strips(grid, user, item, float factor_step, float bias_step, float largest_error, route):
    """One thread's share of an epoch."""
    cdef const int32_t[::1] users = grid.users, items = grid.items
    cdef const float[::1] values = grid.values
    cdef Problem problem = Problem(
        &users[0], &items[0], &values[0], side_of(user), side_of(item), user.factors.shape[1],
        factor_step, bias_step, largest_error,
    )
    cdef Crossing crossing = crossing_of(grid, route)
    with nogil:
        while take_strips(&crossing):
            cross_bands(&crossing, <BlockKernel>descend_block, &problem)
