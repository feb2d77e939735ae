from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t
from libc.string cimport memset

from harness.native.vector cimport add_scaled, dot, hot
from harness_plugins.bayesian_fm.normal cimport to_shares

import numpy as np

cdef enum:
    BATCH = 256


cdef struct Snapshots:
    # Vector v of snapshot s starts at v · stride + s · width.
    const float* vectors
    Py_ssize_t stride
    Py_ssize_t width
    const float* shares
    Py_ssize_t count
    Py_ssize_t first_item
    Py_ssize_t first_feature


cdef struct Rows:
    const int32_t* users
    const int32_t* items
    const int64_t* starts
    const int32_t* columns
    const float* amounts


cdef inline float meet(const float* total, const float* vector, Py_ssize_t width) noexcept nogil:
    """The vector's bias, plus the product of its factors with the total's."""
    return vector[0] + (dot(total, vector, width) - total[0] * vector[0])


cdef inline float score_row(
    const Snapshots* m, const Rows* rows, Py_ssize_t row, const float* vectors, float* total
) noexcept nogil:
    cdef const float* user
    cdef const float* item
    cdef const float* feature
    cdef float score = 0
    cdef Py_ssize_t entry
    if rows.users != NULL:
        user = vectors + rows.users[row] * m.stride
        item = vectors + (m.first_item + rows.items[row]) * m.stride
        score = user[0] + meet(user, item, m.width)
    if rows.starts[row] == rows.starts[row + 1]:
        return score
    memset(total, 0, m.width * sizeof(float))
    if rows.users != NULL:
        add_scaled(total, user, 1, m.width)
        add_scaled(total, item, 1, m.width)
    for entry in range(rows.starts[row], rows.starts[row + 1]):
        feature = vectors + (m.first_feature + rows.columns[entry]) * m.stride
        score += rows.amounts[entry] * meet(total, feature, m.width)
        add_scaled(total, feature, rows.amounts[entry], m.width)
    return score


cdef hot score_rows(Snapshots m, Rows rows, float* total, float* scores, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t row, snapshot
    cdef float score
    for row in range(count):
        score = 0
        for snapshot in range(m.count):
            score += m.shares[snapshot] * score_row(&m, &rows, row, m.vectors + snapshot * m.width, total)
        scores[row] = score


def score(model, Py_ssize_t first, const float[::1] shares, queries, table, float[::1] scores):
    """Sums the snapshots from `first` on, one for each share."""
    cdef const float[:, :, ::1] vectors = model.snapshots
    cdef const float[::1] amounts = table.values
    cdef const int32_t[::1] users = queries.users, items = queries.items, columns = table.columns
    cdef const int64_t[::1] starts = table.starts
    cdef float[::1] total = np.empty(vectors.shape[2], np.float32)
    cdef Snapshots snapshots = Snapshots(
        &vectors[0, first, 0], vectors.shape[1] * vectors.shape[2], vectors.shape[2], &shares[0],
        shares.shape[0], model.n_users, model.n_users + model.n_items,
    )
    cdef Rows rows = Rows(NULL, NULL, &starts[0], &columns[0], &amounts[0])
    if model.n_users:
        rows.users, rows.items = &users[0], &items[0]
    with nogil:
        score_rows(snapshots, rows, &total[0], &scores[0], scores.shape[0])


cdef hot expect(
    const float* values, const float* cuts, Py_ssize_t n_cuts, const int32_t* owners, const float* variances,
    float* scores, Py_ssize_t count,
) noexcept nogil:
    cdef float margins[BATCH]
    cdef float expected[BATCH]
    cdef Py_ssize_t first = 0, length, cut, n
    while first < count:
        length = min(<Py_ssize_t>BATCH, count - first)
        for n in range(length):
            expected[n] = values[0]
        for cut in range(n_cuts):
            for n in range(length):
                margins[n] = scores[first + n] - cuts[owners[first + n] * n_cuts + cut]
            for n in range(length):
                margins[n] /= sqrtf(variances[first + n])
            to_shares(margins, length)
            for n in range(length):
                expected[n] += (values[cut + 1] - values[cut]) * margins[n]
        for n in range(length):
            scores[first + n] = expected[n]
        first += length


def expect_levels(
    const float[::1] values, const float[:, ::1] cuts, const int32_t[::1] owners, const float[::1] variances,
    float[::1] scores,
):
    """Replaces each score by the mean value of the level into which score + Gaussian noise falls."""
    with nogil:
        expect(&values[0], &cuts[0, 0], cuts.shape[1], &owners[0], &variances[0], &scores[0], scores.shape[0])
