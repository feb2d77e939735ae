"""Each subject's most similar other subjects, one subject at a time. See model.py for the words."""

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t, uint32_t
from libc.string cimport memcpy, memset

from harness.native.vector cimport hot, own_row

import numpy as np

from harness.native import padded_rows

cdef enum:
    # The sums that a pair keeps over the witnesses it shares, side by side so that one store writes them.
    PRODUCTS, OTHER_SQUARES, OWN_SQUARES, SHARED, SUMS


cdef struct Neighbour:
    float similarity
    int32_t subject


cdef hot add_witness(
    own_row sums, float own, const int32_t* subjects, const float* residuals, Py_ssize_t count
) noexcept nogil:
    cdef Py_ssize_t n
    cdef float* pair
    cdef float other
    for n in range(count):
        pair, other = sums + SUMS * <Py_ssize_t>subjects[n], residuals[n]
        pair[PRODUCTS] += own * other
        pair[OTHER_SQUARES] += other * other
        pair[OWN_SQUARES] += own * own
        pair[SHARED] += 1


cdef inline bint take_pair(float* sums, int32_t other, float shrinkage, Neighbour* found) noexcept nogil:
    """Empties a pair's sums into `found`, and tells whether its similarity is positive."""
    cdef float* pair = sums + SUMS * <Py_ssize_t>other
    cdef float similarity = 0
    if pair[SHARED] > 1:
        similarity = pair[PRODUCTS] / (sqrtf(pair[OWN_SQUARES]) * sqrtf(pair[OTHER_SQUARES]))
        similarity *= (pair[SHARED] - 1) / (pair[SHARED] - 1 + shrinkage)
    memset(pair, 0, SUMS * sizeof(float))
    found.similarity, found.subject = similarity, other
    # A correlation with nothing but zeros is NaN or, after an underflow, infinite.
    return (similarity > 0) & (similarity < 2)


cdef inline uint32_t digit(const Neighbour* neighbour, int shift) noexcept nogil:
    cdef uint32_t bits
    memcpy(&bits, &neighbour.similarity, sizeof(bits))
    return ~bits >> shift & 255


cdef void sort_falling(Neighbour* neighbours, Neighbour* spare, Py_ssize_t count) noexcept nogil:
    """A radix sort: positive floats order as their bits do. Four passes end in the array they began in."""
    cdef uint32_t cursors[256]
    cdef uint32_t total, value
    cdef Py_ssize_t n
    cdef int shift
    for shift in range(0, 32, 8):
        memset(cursors, 0, sizeof(cursors))
        for n in range(count):
            cursors[digit(neighbours + n, shift)] += 1
        total = 0
        for value in range(256):
            cursors[value], total = total, total + cursors[value]
        for n in range(count):
            value = digit(neighbours + n, shift)
            spare[cursors[value]] = neighbours[n]
            cursors[value] += 1
        neighbours, spare = spare, neighbours


def nearest(by_subject, by_witness, Py_ssize_t first, Py_ssize_t stop, float shrinkage, Py_ssize_t limit):
    """For subjects `first:stop`: the length of each list, then all their neighbours and similarities."""
    cdef const int64_t[::1] starts = by_subject.starts, witness_starts = by_witness.starts
    cdef const int32_t[::1] witnesses = by_subject.others, subjects = by_witness.others
    cdef const float[::1] own = by_subject.values, residuals = by_witness.values
    cdef Py_ssize_t n_subjects = starts.shape[0] - 1, subject, position, n, begin, end, pairs, count, kept = 0
    cdef float[::1] sums = padded_rows(1, SUMS * n_subjects)[0]
    cdef int64_t[:, ::1] buffers = np.empty((2, n_subjects + 1), np.int64)
    cdef Neighbour* found = <Neighbour*>&buffers[0, 0]
    cdef int64_t[::1] lengths = np.zeros(stop - first, np.int64)
    cdef int32_t[::1] neighbours = np.empty((stop - first) * limit, np.int32)
    cdef float[::1] similarities = np.empty((stop - first) * limit, np.float32)
    with nogil:
        for subject in range(first, stop):
            # A correlation needs two shared witnesses.
            if starts[subject + 1] - starts[subject] < 2:
                continue
            pairs = count = 0
            for position in range(starts[subject], starts[subject + 1]):
                begin, end = witness_starts[witnesses[position]], witness_starts[witnesses[position] + 1]
                add_witness(&sums[0], own[position], &subjects[begin], &residuals[begin], end - begin)
                pairs += end - begin
            sums[SUMS * subject + SHARED] = 0
            # Whichever is shorter: all subjects, or the ones just met, again.
            if n_subjects <= pairs:
                for n in range(n_subjects):
                    count += take_pair(&sums[0], n, shrinkage, found + count)
            else:
                for position in range(starts[subject], starts[subject + 1]):
                    begin, end = witness_starts[witnesses[position]], witness_starts[witnesses[position] + 1]
                    for n in range(begin, end):
                        count += take_pair(&sums[0], subjects[n], shrinkage, found + count)
            if count > 1:
                sort_falling(found, <Neighbour*>&buffers[1, 0], count)
            lengths[subject - first] = min(count, limit)
            for n in range(lengths[subject - first]):
                neighbours[kept], similarities[kept] = found[n].subject, found[n].similarity
                kept += 1
    return np.asarray(lengths), np.array(neighbours[:kept]), np.array(similarities[:kept])
