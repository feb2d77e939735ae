# The arithmetic of vector.pxd, also for rows narrower than LANES, where padding would be most of the work.

from harness.native.vector cimport LANES, blend_pair, dot, own_row


cdef inline float any_dot(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    if width >= LANES:
        return dot(a, b, width)
    cdef float total = -0.0
    cdef Py_ssize_t f
    for f in range(width):
        total += a[f] * b[f]
    return total


cdef inline void any_blend_pair(
    own_row p, float keep_p, own_row q, float keep_q, float gain, Py_ssize_t width
) noexcept nogil:
    cdef Py_ssize_t f
    if width >= LANES:
        blend_pair(p, keep_p, q, keep_q, gain, width)
    else:
        for f in range(width):
            p[f], q[f] = keep_p * p[f] + gain * q[f], keep_q * q[f] + gain * p[f]
