from libc.stdint cimport int32_t, int64_t

from harness.native.search cimport position_of

import numpy as np


def number_slots(
    const int32_t[::1] users, const int32_t[::1] keys, const int32_t[::1] rows_by_key, Py_ssize_t n_users
):
    """Each row's slot, then where each user's slots start, and each slot's key."""
    cdef int32_t[::1] slots = np.empty(users.shape[0], np.int32)
    cdef int32_t[::1] last_keys = np.full(n_users, -1, np.int32)
    cdef int64_t[::1] starts = np.zeros(n_users + 1, np.int64)
    cdef Py_ssize_t n, row, user
    with nogil:
        for n in range(users.shape[0]):
            row = rows_by_key[n]
            user = users[row]
            starts[user + 1] += last_keys[user] != keys[row]
            last_keys[user] = keys[row]
            slots[row] = starts[user + 1] - 1
        for user in range(n_users):
            starts[user + 1] += starts[user]
    cdef int32_t[::1] slot_keys = np.empty(starts[n_users], np.int32)
    with nogil:
        for row in range(users.shape[0]):
            slots[row] += starts[users[row]]
            slot_keys[slots[row]] = keys[row]
    return np.asarray(slots), np.asarray(starts), np.asarray(slot_keys)


def find(
    const int64_t[::1] starts, const int32_t[::1] keys, const int32_t[::1] users, const int32_t[::1] wanted,
    int32_t[::1] slots,
):
    cdef Py_ssize_t row, user
    with nogil:
        for row in range(slots.shape[0]):
            user = users[row]
            if not 0 <= user < starts.shape[0] - 1:
                raise IndexError("a query names a user outside the model")
            slots[row] = position_of(wanted[row], &keys[0], starts[user], starts[user + 1], keys.shape[0])


def count_item_bins(
    const int32_t[::1] items, const int32_t[::1] visits, const int32_t[:] bin_of_visit, int64_t[:, ::1] counts
):
    cdef Py_ssize_t row
    with nogil:
        for row in range(items.shape[0]):
            counts[items[row], bin_of_visit[visits[row]]] += 1
