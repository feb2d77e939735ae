from libc.math cimport copysignf, fabsf
from libc.stdint cimport int32_t

from harness.native.vector cimport LANES, blend_pair, dot, hot
from harness_plugins.svd.crossing cimport BlockKernel, Crossing, cross_bands, crossing_of, take_strips


cdef struct Scalars:
    float bias
    float bias_penalty
    float penalty


cdef struct Problem:
    const int32_t* users
    const int32_t* items
    const float* values
    float* user_factors
    float* item_factors
    Scalars* user_scalars
    Scalars* item_scalars
    Py_ssize_t width
    float mean
    float step
    float factor_step
    float bias_step
    float largest_error


cdef inline float kept(Problem m, float penalty) noexcept nogil:
    return <float>1 - m.step * penalty


cdef inline double descend(Problem m, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t row
    cdef float error
    cdef float* p
    cdef float* q
    cdef Scalars* user
    cdef Scalars* item
    cdef double squares = 0
    for row in range(start, stop):
        user = m.user_scalars + m.users[row]
        item = m.item_scalars + m.items[row]
        p = m.user_factors + m.users[row] * width
        q = m.item_factors + m.items[row] * width
        error = m.values[row] - m.mean - user.bias - item.bias - dot(p, q, width)
        squares += error * error
        if fabsf(error) > m.largest_error:
            error = copysignf(m.largest_error, error)
        blend_pair(p, kept(m, user.penalty), q, kept(m, item.penalty), m.factor_step * error, width)
        user.bias = kept(m, user.bias_penalty) * user.bias + m.bias_step * error
        item.bias = kept(m, item.bias_penalty) * item.bias + m.bias_step * error
    return squares


cdef hot descend_block(
    const void* problem, Py_ssize_t start, Py_ssize_t stop, double* squares
) noexcept nogil:
    cdef Problem m = (<const Problem*>problem)[0]
    # With a constant width the compiler unrolls the loops and keeps both rows in registers.
    cdef Py_ssize_t chunks = m.width // LANES
    if chunks == 1:
        squares[0] += descend(m, start, stop, 1 * LANES)
    elif chunks == 2:
        squares[0] += descend(m, start, stop, 2 * LANES)
    elif chunks == 3:
        squares[0] += descend(m, start, stop, 3 * LANES)
    elif chunks == 4:
        squares[0] += descend(m, start, stop, 4 * LANES)
    elif chunks == 7:
        squares[0] += descend(m, start, stop, 7 * LANES)
    else:
        squares[0] += descend(m, start, stop, m.width)


def run_strips(
    grid, user, item, float mean, float step, float factor_step, float bias_step, float largest_error, route
):
    """One thread's share of an epoch."""
    cdef const int32_t[::1] users = grid.users, items = grid.items
    cdef const float[::1] values = grid.values
    cdef float[:, ::1] user_factors = user.factors, item_factors = item.factors
    cdef float[:, ::1] user_scalars = user.scalars, item_scalars = item.scalars
    cdef Problem problem = Problem(
        &users[0], &items[0], &values[0], &user_factors[0, 0], &item_factors[0, 0],
        <Scalars*>&user_scalars[0, 0], <Scalars*>&item_scalars[0, 0], user_factors.shape[1],
        mean, step, factor_step, bias_step, largest_error,
    )
    cdef Crossing crossing = crossing_of(grid, route)
    with nogil:
        while take_strips(&crossing):
            cross_bands(&crossing, <BlockKernel>descend_block, &problem)
