from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc

from harness.evaluation.heap cimport Entry, beats, clear, entry_of, offer
from harness.native.random cimport next_uniform, stream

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


def mark_highest(
    const int32_t[::1] users, const sort_key[::1] keys, const int32_t[::1] names, const int64_t[::1] starts,
    int32_t first_user, uint8_t[::1] chosen,
):
    """User `first_user + u` has a quota of `starts[u + 1] - starts[u]` rows. Other users are passed over."""
    cdef Py_ssize_t row, user, n_users = starts.shape[0] - 1
    cdef Py_ssize_t total = starts[n_users]
    cdef Entry* heaps = <Entry*>malloc((total + 1) * sizeof(Entry))
    if heaps == NULL:
        raise MemoryError
    with nogil:
        clear(heaps, total)
        # Backwards, since logs run forwards in time: most rows then lose to the root at once.
        for row in range(users.shape[0] - 1, -1, -1):
            user = users[row] - first_user
            if 0 <= user < n_users and starts[user] < starts[user + 1]:
                offer(heaps + starts[user], starts[user + 1] - starts[user], keys[row], users[row], names[row])
        for row in range(users.shape[0]):
            user = users[row] - first_user
            if 0 <= user < n_users and starts[user] < starts[user + 1]:
                if not beats(heaps[starts[user]], entry_of(keys[row], users[row], names[row])):
                    chosen[row] = True
    free(heaps)


def find_last(const int32_t[::1] users, const int64_t[::1] times, int64_t[::1] last):
    cdef Py_ssize_t row
    cdef bint timed = times is not None
    with nogil:
        for row in range(users.shape[0]):
            if not timed or last[users[row]] < 0 or times[row] >= times[last[users[row]]]:
                last[users[row]] = row
