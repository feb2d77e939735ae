from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from harness.evaluation.heap cimport Entry, beats, clear, entry_of, offer
from harness.native.random cimport next_uniform, stream

import numpy as np

BAR_BYTES = sizeof(Entry)

ctypedef fused sort_key:
    int64_t
    double


def draw(
    const uint8_t[::1] among, int64_t available, int64_t wanted, uint64_t seed, uint64_t number,
    uint8_t[::1] chosen,
):
    """Selection sampling: each row is taken with the chance (still wanted) / (still available)."""
    cdef Py_ssize_t row
    cdef uint64_t state = stream(seed, number)
    cdef bint taken
    with nogil:
        for row in range(among.shape[0]):
            taken = (<int64_t>(next_uniform(&state) * available) < wanted) & (among[row] != 0)
            chosen[row] = taken
            wanted -= taken
            available -= among[row] != 0


def find_bars(
    const int64_t[::1] starts, const sort_key[::1] keys, const int32_t[::1] names, const int64_t[::1] quotas,
    int32_t first_user, int32_t stop_user, Py_ssize_t most, uint8_t[:, ::1] bars,
):
    """For each of these users, whose rows are grouped, the lowest entry that is still within the quota."""
    cdef uint8_t[::1] space = np.empty((most + 1) * sizeof(Entry), np.uint8)
    cdef Entry* heap = <Entry*>&space[0]
    cdef Py_ssize_t row
    cdef int32_t user
    with nogil:
        for user in range(first_user, stop_user):
            if not quotas[user]:
                (<Entry*>&bars[user, 0])[0] = entry_of(INFINITY, user, 0)
                continue
            clear(heap, quotas[user])
            # Backwards, since logs run forwards in time: most rows then lose to the root at once.
            for row in range(starts[user + 1] - 1, starts[user] - 1, -1):
                offer(heap, quotas[user], keys[row], user, names[row])
            (<Entry*>&bars[user, 0])[0] = heap[0]


def mark_from_bars(
    const int32_t[::1] users, const sort_key[::1] keys, const int32_t[::1] names, const uint8_t[:, ::1] bars,
    uint8_t[::1] chosen,
):
    cdef Py_ssize_t row
    cdef Entry bar
    with nogil:
        for row in range(users.shape[0]):
            bar = (<const Entry*>&bars[users[row], 0])[0]
            chosen[row] = not beats(bar, entry_of(keys[row], users[row], names[row]))


def find_last(const int32_t[::1] users, const int64_t[::1] times, int64_t[::1] last):
    cdef Py_ssize_t row
    cdef bint timed = times is not None
    with nogil:
        for row in range(users.shape[0]):
            if not timed or last[users[row]] < 0 or times[row] >= times[last[users[row]]]:
                last[users[row]] = row
