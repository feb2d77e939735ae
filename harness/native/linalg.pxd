# Small symmetric positive-definite systems, such as the normal equations of one user or item.
#
# `size` counts the unknowns and `width` is the padded row length, a multiple of LANES. Vectors are `width`
# long and matrices `width` by `width`, with zeros past `size`. Only a matrix's upper triangle has meaning.
#
#     add_normal_equations(gram, rhs, ...)     # onto the prior, or onto zeros
#     cholesky(gram, size, width)              # gram = U'U
#     solve_lower(gram, rhs, y, size, width)   # add standard normals to y for a draw from the posterior
#     solve_upper(gram, y, x, size, width)

from libc.math cimport sqrtf
from libc.stdint cimport int32_t

from harness.native.vector cimport (
    AHEAD, LANES, add_scaled, clear, copy_scaled, dot, own_row, prefetch_row, whole_chunks,
)

cdef enum:
    # Matrix rows worked on together. STRIP by LANES sums fit in the registers of AVX2.
    STRIP = 4
    # Gathered values that stay in the first-level cache while every tile passes over them.
    BATCH_VALUES = 4096


cdef inline void add_tile(
    own_row tile, float sign, const float* left, const float* right, Py_ssize_t count, Py_ssize_t width
) noexcept nogil:
    """tile[:STRIP, :LANES] += sign * left[:count, :STRIP]' right[:count, :LANES]"""
    cdef float first[LANES]
    cdef float second[LANES]
    cdef float third[LANES]
    cdef float fourth[LANES]
    cdef const float* a
    cdef const float* b
    cdef Py_ssize_t n
    clear(first, LANES)
    clear(second, LANES)
    clear(third, LANES)
    clear(fourth, LANES)
    for n in range(count):
        a, b = left + n * width, right + n * width
        add_scaled(first, b, a[0], LANES)
        add_scaled(second, b, a[1], LANES)
        add_scaled(third, b, a[2], LANES)
        add_scaled(fourth, b, a[3], LANES)
    add_scaled(tile, first, sign, LANES)
    add_scaled(tile + width, second, sign, LANES)
    add_scaled(tile + 2 * width, third, sign, LANES)
    add_scaled(tile + 3 * width, fourth, sign, LANES)


cdef inline void add_upper_product(
    own_row gram, const float* left, const float* right, Py_ssize_t count, Py_ssize_t size, Py_ssize_t width
) noexcept nogil:
    """gram += left[:count]' right[:count]"""
    cdef Py_ssize_t chunk, strip, top, column
    for chunk in range(width // LANES):
        column = chunk * LANES
        for strip in range((min(size, column + LANES) + STRIP - 1) // STRIP):
            top = strip * STRIP
            add_tile(gram + top * width + column, 1, left + top, right + column, count, width)


cdef inline void add_normal_equations(
    own_row gram, own_row rhs, const float* rows, const int32_t* indexes, const float* weights,
    const float* targets, Py_ssize_t count, Py_ssize_t size, Py_ssize_t width,
) noexcept nogil:
    """With x = rows[indexes[n]], for each n: gram += weights[n] * x x' and rhs += targets[n] * x.

    NULL weights are ones. The targets are not weighted here. `width` must not exceed BATCH_VALUES.
    """
    cdef float buffer[2 * BATCH_VALUES + LANES]
    cdef float sums[LANES]
    # Gathered into place, on a cache line, the rows need no index in the innermost loop.
    cdef float* plain = buffer + -(<size_t>buffer // sizeof(float)) % LANES
    cdef float* weighted = plain if weights == NULL else plain + BATCH_VALUES
    cdef const float* x
    cdef Py_ssize_t first = 0, length, chunk, n
    while first < count:
        length = min(BATCH_VALUES // width, count - first)
        for n in range(length):
            prefetch_row(rows + indexes[min(first + n + AHEAD, count - 1)] * width, width)
            x = rows + indexes[first + n] * width
            copy_scaled(plain + n * width, x, 1, width)
            if weights != NULL:
                copy_scaled(weighted + n * width, x, weights[first + n], width)
        for chunk in range(width // LANES):
            clear(sums, LANES)
            for n in range(length):
                add_scaled(sums, plain + n * width + chunk * LANES, targets[first + n], LANES)
            add_scaled(rhs + chunk * LANES, sums, 1, LANES)
        add_upper_product(gram, plain, weighted, length, size, width)
        first += length


cdef inline void cholesky(float* matrix, Py_ssize_t size, Py_ssize_t width) noexcept nogil:
    """Overwrites the matrix with U, where matrix = U'U. One that is not positive definite gives NaN."""
    cdef Py_ssize_t strip, top, chunk, row
    cdef float* column
    # A unit diagonal in the padding makes the last strip whole.
    for row in range(size, (size + STRIP - 1) // STRIP * STRIP):
        matrix[row * width + row] = 1
    for strip in range((size + STRIP - 1) // STRIP):
        top = strip * STRIP
        for chunk in range(top // LANES, width // LANES):
            column = matrix + chunk * LANES
            add_tile(column + top * width, -1, matrix + top, column, top, width)
        row = top * width + top // LANES * LANES
        finish_strip(
            matrix + row, matrix + row + width, matrix + row + 2 * width, matrix + row + 3 * width,
            top % LANES, width // LANES - top // LANES,
        )


cdef inline void finish_strip(
    own_row a, own_row b, own_row c, own_row d, Py_ssize_t at, Py_ssize_t chunks
) noexcept nogil:
    """Eliminates four rows from one another. Their diagonal starts at a[at]."""
    # The square roots come last, so that no pivot waits for one.
    cdef float ba = a[at + 1] / a[at], ca = a[at + 2] / a[at], da = a[at + 3] / a[at]
    cdef float pivot_b = b[at + 1] - ba * a[at + 1]
    cdef float bc = b[at + 2] - ba * a[at + 2], bd = b[at + 3] - ba * a[at + 3]
    cdef float cb = bc / pivot_b, db = bd / pivot_b
    cdef float pivot_c = c[at + 2] - ca * a[at + 2] - cb * bc, cd = c[at + 3] - ca * a[at + 3] - cb * bd
    cdef float dc = cd / pivot_c
    cdef float pivot_d = d[at + 3] - da * a[at + 3] - db * bd - dc * cd
    cdef float scale_a = 1 / sqrtf(a[at]), scale_b = 1 / sqrtf(pivot_b)
    cdef float scale_c = 1 / sqrtf(pivot_c), scale_d = 1 / sqrtf(pivot_d)
    cdef float new_b, new_c
    cdef Py_ssize_t n
    for n in range(chunks * LANES):
        new_b = b[n] - ba * a[n]
        new_c = c[n] - ca * a[n] - cb * new_b
        d[n] = scale_d * (d[n] - da * a[n] - db * new_b - dc * new_c)
        c[n] = scale_c * new_c
        b[n] = scale_b * new_b
        a[n] = scale_a * a[n]


cdef inline void solve_lower(
    const float* factor, own_row rhs, own_row y, Py_ssize_t size, Py_ssize_t width
) noexcept nogil:
    """Solves U'y = rhs, given the result of `cholesky`. Uses up `rhs`."""
    cdef Py_ssize_t strip, top, n
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef const float* d
    cdef float ya, yb, yc, yd
    clear(y, width)
    for strip in range((size + STRIP - 1) // STRIP):
        top = strip * STRIP
        a = factor + top * width
        b, c, d = a + width, a + 2 * width, a + 3 * width
        # Reciprocals, unlike divisions, need not wait for the unknown before.
        ya = rhs[top] * (<float>1 / a[top])
        yb = (rhs[top + 1] - ya * a[top + 1]) * (<float>1 / b[top + 1])
        yc = (rhs[top + 2] - ya * a[top + 2] - yb * b[top + 2]) * (<float>1 / c[top + 2])
        yd = (rhs[top + 3] - ya * a[top + 3] - yb * b[top + 3] - yc * c[top + 3]) * (<float>1 / d[top + 3])
        y[top], y[top + 1], y[top + 2], y[top + 3] = ya, yb, yc, yd
        for n in range(whole_chunks(top), whole_chunks(width)):
            rhs[n] = rhs[n] - ya * a[n] - yb * b[n] - yc * c[n] - yd * d[n]


cdef inline void solve_upper(
    const float* factor, const float* y, own_row x, Py_ssize_t size, Py_ssize_t width
) noexcept nogil:
    """Solves U x = y, given the result of `cholesky`."""
    cdef Py_ssize_t strip, top, skip
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef const float* d
    cdef float xa, xb, xc, xd
    clear(x, width)
    for strip in reversed(range((size + STRIP - 1) // STRIP)):
        top = strip * STRIP
        skip = top // LANES * LANES
        a = factor + top * width
        b, c, d = a + width, a + 2 * width, a + 3 * width
        xa = y[top] - dot(a + skip, x + skip, width - skip)
        xb = y[top + 1] - dot(b + skip, x + skip, width - skip)
        xc = y[top + 2] - dot(c + skip, x + skip, width - skip)
        xd = y[top + 3] - dot(d + skip, x + skip, width - skip)
        xd = xd * (<float>1 / d[top + 3])
        xc = (xc - xd * c[top + 3]) * (<float>1 / c[top + 2])
        xb = (xb - xd * b[top + 3] - xc * b[top + 2]) * (<float>1 / b[top + 1])
        xa = (xa - xd * a[top + 3] - xc * a[top + 2] - xb * a[top + 1]) * (<float>1 / a[top])
        x[top], x[top + 1], x[top + 2], x[top + 3] = xa, xb, xc, xd
