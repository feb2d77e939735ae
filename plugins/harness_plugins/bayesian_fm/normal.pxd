# The standard normal distribution in plain float32 arithmetic, good to about five digits.
#
# Unlike libm's functions these vectorise, and give the same bits on every CPU. The polynomials are
# least-squares fits at Chebyshev nodes.

from libc.math cimport fabsf, sqrtf
from libc.stdint cimport int32_t, uint64_t

from harness.native.random cimport next_bits


cdef union Bits:
    float number
    int32_t bits


cdef inline float power_of_two(float x) noexcept nogil:
    """For x from -126 to 0."""
    cdef int32_t whole = <int32_t>(x - <float>0.5)
    cdef float f = x - whole
    cdef Bits power
    power.bits = (whole + 127) << 23
    cdef float p = <float>0.00967546458 + f * <float>0.00132669751
    p = <float>0.240221217 + f * (<float>0.0555074265 + f * p)
    return power.number * (1 + f * (<float>0.693146949 + f * p))


cdef inline float logarithm(float x) noexcept nogil:
    cdef Bits parts
    parts.number = x
    # 0x3F3504F3 is the square root of a half, so what is left lies between that and its inverse.
    cdef int32_t exponent = (parts.bits - <int32_t>0x3F3504F3) >> 23
    parts.bits -= exponent * (1 << 23)
    cdef float s = (parts.number - 1) / (parts.number + 1)
    return exponent * <float>0.693147181 + s * (2 + s * s * (<float>0.666521783 + s * s * <float>0.412979424))


cdef inline float share_below(float x) noexcept nogil:
    """The distribution function. It keeps its relative accuracy in the lower tail, down to x = -12."""
    cdef float far = min(fabsf(x), <float>12)
    cdef float t = 4 / (4 + far)
    cdef float p = <float>-0.191060646 + t * (<float>0.292329495 - t * <float>0.0787366817)
    p = <float>0.106795073 + t * (<float>0.0501485832 + t * (<float>0.221259163 + t * p))
    cdef float tail = t * (<float>0.0992659148 + t * p) * power_of_two(<float>-0.72134752 * far * far)
    return tail if x < 0 else 1 - tail


cdef inline float quantile(float share) noexcept nogil:
    """The inverse of `share_below`."""
    cdef float tail = max(min(share, 1 - share), <float>1e-8 * share)
    cdef float r = sqrtf(-2 * logarithm(tail))
    cdef float v = 1 / sqrtf(r)
    cdef float p = <float>-3.53199921 + v * (<float>2.01453211 - v * <float>0.466274489)
    cdef float x = v * (<float>0.546677088 + v * (<float>2.73531417 + v * p)) - <float>0.0281977793 - r
    return x if share < <float>0.5 else -x


cdef inline float draw_between(float low, float high, float uniform) noexcept nogil:
    """A standard normal draw, given that it lies between `low` and `high`."""
    # Mirrored if need be, since only the lower tail is accurate.
    cdef float sign = -1 if low + high > 0 else 1
    cdef float a = min(sign * low, sign * high), b = max(sign * low, sign * high)
    cdef float below = share_below(a)
    return sign * min(max(quantile(below + uniform * (share_below(b) - below)), a), b)


cdef inline void fill_uniform(float* target, Py_ssize_t count, uint64_t* state) noexcept nogil:
    """Between 0 and 1, both excluded."""
    cdef uint64_t cursor = state[0]
    cdef Py_ssize_t n
    for n in range(count):
        target[n] = <int32_t>(next_bits(&cursor) >> 41)
    for n in range(count):
        target[n] = (target[n] + <float>0.5) * <float>(1 / 8388608.0)
    state[0] = cursor


cdef inline void fill_normal(float* target, Py_ssize_t count, uint64_t* state) noexcept nogil:
    cdef Py_ssize_t n
    fill_uniform(target, count, state)
    for n in range(count):
        target[n] = quantile(target[n])
