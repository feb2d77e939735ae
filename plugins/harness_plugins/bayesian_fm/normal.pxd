# The standard normal distribution in plain float32 arithmetic, good to about five digits.
#
# Unlike libm's functions these vectorise, and give the same bits on every CPU. The polynomials are
# least-squares fits at Chebyshev nodes. Cython writes a bare number as a double, hence all the casts.

from libc.math cimport copysignf, fabsf, sqrtf
from libc.stdint cimport int32_t, uint64_t

from harness.native.random cimport next_bits

cdef enum:
    # The most values that `draw_between` takes.
    NORMAL_BATCH = 256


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
    return power.number * (<float>1 + f * (<float>0.693146949 + f * p))


cdef inline float logarithm(float x) noexcept nogil:
    cdef Bits parts
    parts.number = x
    # 0x3F3504F3 is the square root of a half, so what is left lies between that and its inverse.
    cdef int32_t exponent = (parts.bits - <int32_t>0x3F3504F3) >> 23
    parts.bits -= exponent * (1 << 23)
    cdef float s = (parts.number - <float>1) / (parts.number + <float>1)
    cdef float p = <float>2 + s * s * (<float>0.666521783 + s * s * <float>0.412979424)
    return exponent * <float>0.693147181 + s * p


cdef inline void to_shares(float* values, Py_ssize_t count) noexcept nogil:
    """Applies the distribution function. It keeps its relative accuracy in the lower tail, down to -12."""
    cdef float x, t, p, tail
    cdef Py_ssize_t n
    # In one loop with the rest, this limit keeps GCC from vectorising.
    for n in range(count):
        values[n] = copysignf(min(fabsf(values[n]), <float>12), values[n])
    for n in range(count):
        x = values[n]
        t = <float>4 / (<float>4 + fabsf(x))
        p = <float>-0.191060646 + t * (<float>0.292329495 - t * <float>0.0787366817)
        p = <float>0.106795073 + t * (<float>0.0501485832 + t * (<float>0.221259163 + t * p))
        tail = t * (<float>0.0992659148 + t * p) * power_of_two(<float>-0.72134752 * x * x)
        values[n] = tail if x < <float>0 else <float>1 - tail


cdef inline void to_quantiles(float* values, Py_ssize_t count) noexcept nogil:
    """The inverse of `to_shares`."""
    cdef float share, r, v, p
    cdef Py_ssize_t n
    for n in range(count):
        share = values[n]
        # A share may have been rounded up to 1.
        r = sqrtf(<float>-2 * logarithm(min(share, fabsf(<float>1 - share) + <float>1e-8)))
        v = <float>1 / sqrtf(r)
        p = <float>-3.53199921 + v * (<float>2.01453211 - v * <float>0.466274489)
        p = v * (<float>0.546677088 + v * (<float>2.73531417 + v * p)) - <float>0.0281977793
        values[n] = copysignf(r - p, share - <float>0.5)


cdef inline void fill_uniform(float* target, Py_ssize_t count, uint64_t* state) noexcept nogil:
    """Between 0 and 1, both excluded."""
    cdef uint64_t cursor = state[0], bits
    cdef Py_ssize_t pair, n
    for pair in range((count + 1) // 2):
        bits = next_bits(&cursor)
        target[pair] = <int32_t>(bits >> 41)
        target[count - 1 - pair] = <int32_t>(bits & <uint64_t>0x7FFFFF)
    for n in range(count):
        target[n] = (target[n] + <float>0.5) * <float>(1 / 8388608.0)
    state[0] = cursor


cdef inline void fill_normal(float* target, Py_ssize_t count, uint64_t* state) noexcept nogil:
    fill_uniform(target, count, state)
    to_quantiles(target, count)


cdef inline void draw_between(
    const float* lows, const float* highs, float* draws, Py_ssize_t count, uint64_t* state
) noexcept nogil:
    """Standard normal draws, given that each lies between its low and its high."""
    cdef float starts[NORMAL_BATCH]
    cdef float ends[NORMAL_BATCH]
    cdef float signs[NORMAL_BATCH]
    cdef Py_ssize_t n
    for n in range(count):
        # Mirrored if need be, since only the lower tail is accurate.
        signs[n] = copysignf(1, -lows[n] - highs[n])
        starts[n], ends[n] = signs[n] * lows[n], signs[n] * highs[n]
    to_shares(starts, count)
    to_shares(ends, count)
    fill_uniform(draws, count, state)
    for n in range(count):
        draws[n] = starts[n] * (<float>1 - draws[n]) + ends[n] * draws[n]
    to_quantiles(draws, count)
    for n in range(count):
        draws[n] = min(max(signs[n] * draws[n], lows[n]), highs[n])
