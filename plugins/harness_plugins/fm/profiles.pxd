# A profile stands for a set of features, such as all those of one user.
#
# For each order m it holds the ANOVA kernels A₁ to Aₘ₋₁ of the set, factor by factor: A_t is the sum, over
# the subsets of t features, of the product of their x·v. Its bias is the score of the set alone. The score
# of two sets together is then their two biases plus Σ_t A_t·B_{m−t}. An item's profile keeps its levels in
# reverse, so that this sum is one dot product.

from libc.stdint cimport int32_t, int64_t

from harness.native.vector cimport add_product, add_scaled, dot


cdef struct Shape:
    Py_ssize_t width
    Py_ssize_t order
    bint reverse


cdef struct Table:
    const int64_t* starts
    const int32_t* columns
    const float* values


cdef inline Table table_of(features):
    cdef const int64_t[::1] starts = features.starts
    cdef const int32_t[::1] columns = features.columns
    cdef const float[::1] values = features.values
    return Table(&starts[0], &columns[0], &values[0])


cdef inline Shape item_shape(Shape shape) noexcept nogil:
    shape.reverse = True
    return shape


cdef inline Py_ssize_t factors_length(Shape shape) noexcept nogil:
    """A feature has one vector for each order from 2 up."""
    return shape.width * (shape.order - 1)


cdef inline Py_ssize_t profile_length(Shape shape) noexcept nogil:
    return shape.width * (shape.order * (shape.order - 1) // 2)


cdef inline float* level(Shape shape, float* profile, Py_ssize_t m, Py_ssize_t t) noexcept nogil:
    """A_t of order m."""
    return profile + shape.width * ((m - 1) * (m - 2) // 2 + (m - 1 - t if shape.reverse else t - 1))


cdef inline float extend(
    Shape shape, float* profile, float x, float weight, const float* factors
) noexcept nogil:
    """Adds a feature to the set, by A_t += x·v·A_{t−1}. Returns what that adds to the bias."""
    cdef Py_ssize_t m, t, width = shape.width
    cdef const float* v
    for m in range(2, shape.order + 1):
        v = factors + (m - 2) * width
        weight += dot(v, level(shape, profile, m, m - 1), width)
        for t in range(m - 1, 1, -1):
            add_product(level(shape, profile, m, t), v, level(shape, profile, m, t - 1), x, width)
        add_scaled(level(shape, profile, m, 1), v, x, width)
    return x * weight


cdef inline void retract(
    Shape shape, float* profile, float* pull, float bias_pull, float x, const float* factors, float* out
) noexcept nogil:
    """Undoes `extend`, and carries the gradient back through it.

    `pull` and `bias_pull` are a gradient with respect to the profile and its bias, and remain so for the
    smaller set. The gradient with respect to the feature's factors is added to `out`.
    """
    cdef Py_ssize_t m, t, width = shape.width
    cdef const float* v
    cdef float* gradient
    cdef float* below
    for m in range(2, shape.order + 1):
        v, gradient = factors + (m - 2) * width, out + (m - 2) * width
        add_scaled(level(shape, profile, m, 1), v, -x, width)
        add_scaled(gradient, level(shape, pull, m, 1), x, width)
        for t in range(2, m):
            below = level(shape, profile, m, t - 1)
            add_product(level(shape, profile, m, t), v, below, -x, width)
            add_product(gradient, level(shape, pull, m, t), below, x, width)
            add_product(level(shape, pull, m, t - 1), v, level(shape, pull, m, t), x, width)
        add_scaled(gradient, level(shape, profile, m, m - 1), x * bias_pull, width)
        add_scaled(level(shape, pull, m, m - 1), v, x * bias_pull, width)
