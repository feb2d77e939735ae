"""Finds repeated items among each user's rows. User u owns positions `starts[u]` to `starts[u + 1]`."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

import numpy as np

cdef enum:
    # Few enough marks to stay in the processor's cache.
    MARK_BITS = 22

N_MARKS = 1 << MARK_BITS


cdef inline uint64_t mark_of(uint32_t user, uint32_t item) noexcept nogil:
    return ((<uint64_t>user << 32 | item) * 0x9E3779B97F4A7C15ULL) >> (64 - MARK_BITS)


def mark_repeats(
    const int64_t[::1] starts,
    const int32_t[::1] items,
    Py_ssize_t n_items,
    int32_t first_user,
    uint8_t[::1] marks,
):
    """Sets the mark to which each repeated pair hashes."""
    cdef int32_t[::1] last_user = np.full(n_items, -1, np.int32)
    cdef Py_ssize_t user, position
    with nogil:
        for user in range(starts.shape[0] - 1):
            for position in range(starts[user], starts[user + 1]):
                if last_user[items[position]] == user:
                    marks[mark_of(first_user + user, items[position])] = 1
                last_user[items[position]] = user


def marked_rows(
    const int32_t[::1] users, const int32_t[::1] items, const uint8_t[::1] marks, int32_t first_row
):
    cdef int32_t[::1] rows = np.empty(users.shape[0] + 1, np.int32)
    cdef Py_ssize_t row, count = 0
    with nogil:
        for row in range(users.shape[0]):
            rows[count] = first_row + row
            count += marks[mark_of(users[row], items[row])]
    return np.array(rows[:count])


def merge(
    const int64_t[::1] starts,
    const int32_t[::1] items,
    const int32_t[::1] rows,
    Py_ssize_t n_items,
    const int64_t[::1] times,
    bint latest,
    bint mean,
    uint8_t[::1] dropped,
    float[::1] values,
):
    """Marks all but the latest or first row of each pair. Given `values`, leaves their sum or mean there."""
    cdef int32_t[::1] counts = np.zeros(n_items, np.int32)
    cdef int32_t[::1] kept = np.empty(n_items, np.int32)
    cdef double[::1] totals = np.empty(n_items if values is not None else 0)
    cdef Py_ssize_t user, position
    cdef int32_t item, row
    cdef bint timed = times is not None, adds = values is not None
    with nogil:
        for user in range(starts.shape[0] - 1):
            for position in range(starts[user], starts[user + 1]):
                item, row = items[position], rows[position]
                counts[item] += 1
                if counts[item] == 1:
                    kept[item] = row
                    continue
                if adds:
                    totals[item] = (values[kept[item]] if counts[item] == 2 else totals[item]) + values[row]
                # Rows come in their order in the log, which breaks ties of time.
                if latest == (not timed or times[row] >= times[kept[item]]):
                    kept[item], row = row, kept[item]
                dropped[row] = True
            for position in range(starts[user], starts[user + 1]):
                item = items[position]
                if adds and counts[item] > 1:
                    values[kept[item]] = totals[item] / (counts[item] if mean else 1)
                counts[item] = 0
