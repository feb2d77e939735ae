# What the sampler's kernels share.

from libc.math cimport sqrtf


# One rating's state. The two lie together so that a visit out of order misses the cache only once.
cdef struct Error:
    # The latent value less the score.
    float residual
    # The precision of the noise.
    float weight


cdef inline float overrelaxed(float distance, float normal, float overshoot) noexcept nogil:
    """Adler's step for a unit Gaussian whose mean is `distance` away. No overshoot gives a plain draw."""
    return (<float>1 + overshoot) * distance + sqrtf(<float>1 - overshoot * overshoot) * normal


cdef inline float scalar_step(float slope, float curvature, float normal, float overshoot) noexcept nogil:
    """The same for a Gaussian whose log density has this slope, and this precision."""
    cdef float deviation = <float>1 / sqrtf(curvature)
    return deviation * overrelaxed(slope * deviation, normal, overshoot)
