"""Σ s·residual / (Σ s + damping) over a subject's nearest neighbours that a witness has met.

Both kernels add in the same order, so they give the same bits. See model.py for the words.
"""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t

from harness.native.vector cimport LANES, hot

import numpy as np

from harness.native import padded_rows

cdef enum:
    # Neighbours passed between two checks of whether every lane has its votes.
    STRETCH = 64


cdef struct Lists:
    const int64_t* starts
    const int32_t* others
    const float* values


cdef Lists lists_of(lists):
    cdef const int64_t[::1] starts = lists.starts
    cdef const int32_t[::1] others = lists.others
    cdef const float[::1] values = lists.values
    return Lists(&starts[0], &others[0], &values[0])


cdef inline void lay_out(
    const Lists* residuals, Py_ssize_t witness, float* table, Py_ssize_t stride, bint clear
) noexcept nogil:
    """Writes a witness's residuals into a table by subject, or clears them. NaN stands for no rating."""
    cdef Py_ssize_t n
    for n in range(residuals.starts[witness], residuals.starts[witness + 1]):
        table[residuals.others[n] * stride] = NAN if clear else residuals.values[n]


def for_pairs(model, const int32_t[::1] subjects, const int32_t[::1] witnesses, const int64_t[::1] order):
    """One vote for each pair. It is quickest when `order` brings each witness's pairs together."""
    cdef Lists nearest = lists_of(model.nearest), residuals = lists_of(model.residuals)
    cdef Py_ssize_t wanted = model.neighbours, step, pair, n, stop, count, witness = -1
    cdef float damping = model.damping, total, weight, residual
    cdef float[::1] table = np.full(len(model.nearest), np.nan, np.float32)
    cdef int64_t[::1] voters = np.empty(min(wanted, len(model.nearest.others)) + 1, np.int64)
    cdef float[::1] votes = np.zeros(order.shape[0], np.float32)
    with nogil:
        for step in range(order.shape[0]):
            pair = order[step]
            if witnesses[pair] != witness:
                if step:
                    lay_out(&residuals, witness, &table[0], 1, True)
                witness = witnesses[pair]
                lay_out(&residuals, witness, &table[0], 1, False)
            n, stop, count = nearest.starts[subjects[pair]], nearest.starts[subjects[pair] + 1], 0
            # No branch on whether a neighbour votes, because no processor could guess it.
            while n < stop and count < wanted:
                residual = table[nearest.others[n]]
                voters[count] = n
                count += residual == residual
                n += 1
            total = weight = 0
            for n in range(count):
                total += nearest.values[voters[n]] * table[nearest.others[voters[n]]]
                weight += nearest.values[voters[n]]
            if count:
                votes[pair] = total / (weight + damping)
    return np.asarray(votes)


cdef hot vote_in_lanes(
    const Lists* nearest, Py_ssize_t subject, const float* table, int32_t wanted, float damping, float* votes
) noexcept nogil:
    cdef float totals[LANES]
    cdef float weights[LANES]
    cdef int32_t missing[LANES]
    cdef const float* residuals
    cdef float similarity
    cdef bint rated, counts, any_missing
    cdef Py_ssize_t n, lane
    for lane in range(LANES):
        totals[lane], weights[lane], missing[lane] = 0, 0, wanted
    for n in range(nearest.starts[subject], nearest.starts[subject + 1]):
        residuals, similarity = table + <Py_ssize_t>nearest.others[n] * LANES, nearest.values[n]
        for lane in range(LANES):
            rated = residuals[lane] == residuals[lane]
            counts = rated & (missing[lane] > 0)
            totals[lane] += similarity * residuals[lane] if counts else 0
            weights[lane] += similarity if counts else 0
            missing[lane] -= rated
        if n % STRETCH == 0:
            any_missing = False
            for lane in range(LANES):
                any_missing |= missing[lane] > 0
            if not any_missing:
                break
    for lane in range(LANES):
        votes[lane] = totals[lane] / (weights[lane] + damping) if weights[lane] > 0 else 0


def for_all_pairs(model, const int32_t[::1] subjects, const int32_t[::1] witnesses):
    """A matrix of votes, subjects by witnesses. Each lane of a vector serves one witness."""
    cdef Lists nearest = lists_of(model.nearest), residuals = lists_of(model.residuals)
    cdef int32_t wanted = model.neighbours
    cdef float damping = model.damping
    votes = padded_rows(subjects.shape[0], witnesses.shape[0])
    laid_out = padded_rows(len(model.nearest), LANES)
    laid_out[:] = np.nan
    cdef float[:, ::1] out = votes, table = laid_out
    cdef Py_ssize_t chunk, first, lanes, lane, row
    with nogil:
        for chunk in range(out.shape[1] // LANES):
            first = chunk * LANES
            lanes = min(<Py_ssize_t>LANES, witnesses.shape[0] - first)
            for lane in range(lanes):
                lay_out(&residuals, witnesses[first + lane], &table[0, lane], LANES, False)
            for row in range(subjects.shape[0]):
                vote_in_lanes(&nearest, subjects[row], &table[0, 0], wanted, damping, &out[row, first])
            for lane in range(lanes):
                lay_out(&residuals, witnesses[first + lane], &table[0, lane], LANES, True)
    return votes[:, : witnesses.shape[0]]
