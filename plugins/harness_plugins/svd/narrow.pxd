# Rows may be narrower than LANES, where padding would be most of the work.

from harness.native.vector cimport LANES, dot


cdef inline float any_dot(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    if width >= LANES:
        return dot(a, b, width)
    cdef float total = -0.0
    cdef Py_ssize_t f
    for f in range(width):
        total += a[f] * b[f]
    return total
