"""Finds the rows that repeat a pair.

One hash table of all pairs would miss the processor's cache on every row. So each chunk of rows is first
dealt into buckets by the hash of the pair, and then each bucket has a small table of its own.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from harness.native.vector cimport prefetch

import numpy as np

cdef enum:
    # An entry has a row's position in its chunk in these low bits, and the rest of its hash above them.
    POSITION_BITS = 17
    AHEAD = 16

CHUNK_BITS = POSITION_BITS

cdef struct Pair:
    uint64_t hash
    int32_t kept, count

cdef struct Repeat:
    int32_t pair, row


def is_sorted_and_distinct(const int32_t[::1] owners, const int32_t[::1] others, Py_ssize_t n_others):
    """Whether `owners` never falls and no pair comes twice, as in most published files."""
    cdef int32_t[::1] last_owner_plus_one = np.zeros(n_others, np.int32)
    cdef Py_ssize_t row = 0
    cdef int32_t owner = 0
    with nogil:
        while row < owners.shape[0] and owners[row] >= owner:
            owner = owners[row]
            if last_owner_plus_one[others[row]] > owner:
                break
            last_owner_plus_one[others[row]] = owner + 1
            row += 1
    return row == owners.shape[0]


def deal(
    const int32_t[::1] users,
    const int32_t[::1] items,
    uint64_t n_items,
    int pair_bits,
    int bucket_bits,
    uint64_t[::1] entries,
    int32_t[::1] ends,
):
    """Sorts one chunk's entries by bucket. Bucket b ends at `ends[b]`, which must start as 0."""
    # Multiplying by an odd number permutes the numbers of `pair_bits` bits, so only equal pairs share a hash.
    cdef uint64_t factor = (0x9E3779B97F4A7C15ULL >> (64 - pair_bits) | 1) << (64 - pair_bits), hash
    cdef Py_ssize_t row, bucket
    cdef int32_t position = 0
    with nogil:
        for row in range(users.shape[0]):
            ends[(users[row] * n_items + items[row]) * factor >> (64 - bucket_bits)] += 1
        for bucket in range(ends.shape[0]):
            position += ends[bucket]
            ends[bucket] = position - ends[bucket]
        for row in range(users.shape[0]):
            hash = (users[row] * n_items + items[row]) * factor
            bucket = hash >> (64 - bucket_bits)
            position = ends[bucket]
            ends[bucket] = position + 1
            entries[position] = hash << bucket_bits | row


def merge(
    const uint64_t[::1] entries,
    const int32_t[:, :] bounds,
    const int64_t[::1] times,
    bint latest,
    bint mean,
    uint8_t[::1] dropped,
    float[::1] values,
):
    """Marks all but the latest or first row of each pair. Given `values`, leaves their sum or mean there.

    Bucket b has the entries from `bounds[c, b]` to `bounds[c, b + 1]` of chunk c.
    """
    most = int(np.diff(np.sum(bounds, axis=0)).max())
    cdef int slot_bits = most.bit_length() + 2
    cdef int32_t[::1] slots = np.empty(<int64_t>1 << slot_bits, np.int32)
    cdef uint64_t[:, ::1] pairs = np.empty((most + 1, 2), np.uint64)
    cdef int32_t[:, ::1] repeats = np.empty((most, 2), np.int32)
    cdef double[::1] totals = np.empty(most + 1)
    cdef const int64_t* when = NULL if times is None else <int64_t*>&times[0]
    cdef float* amounts = NULL if values is None else &values[0]
    cdef Pair* pair = <Pair*>&pairs[0, 0]
    cdef Repeat* repeat = <Repeat*>&repeats[0, 0]
    cdef Py_ssize_t bucket, count
    with nogil:
        for bucket in range(bounds.shape[1] - 1):
            count = find_repeats(&entries[0], bounds, bucket, &slots[0], slot_bits, pair, repeat)
            settle(pair, repeat, count, when, latest, &dropped[0], amounts, &totals[0])
            if amounts != NULL:
                write_totals(pair, repeat, count, mean, amounts, &totals[0])


cdef Py_ssize_t find_repeats(
    const uint64_t* entries,
    const int32_t[:, :] bounds,
    Py_ssize_t bucket,
    int32_t* slots,
    int slot_bits,
    Pair* pairs,
    Repeat* repeats,
) noexcept nogil:
    """Lists one bucket's pairs from position 1, and the rows that come after the first of a pair."""
    cdef uint64_t last_slot = (<uint64_t>1 << slot_bits) - 1, slot, hash
    cdef Py_ssize_t chunk, first_row, n, n_pairs = 0, n_repeats = 0
    cdef int32_t row
    memset(slots, 0, sizeof(int32_t) << slot_bits)
    for chunk in range(bounds.shape[0]):
        first_row = chunk << POSITION_BITS
        if chunk + 1 < bounds.shape[0]:
            for n in range(bounds[chunk + 1, bucket], bounds[chunk + 1, bucket + 1], 8):
                prefetch(&entries[first_row + (1 << POSITION_BITS) + n])
        for n in range(first_row + bounds[chunk, bucket], first_row + bounds[chunk, bucket + 1]):
            hash, slot = entries[n] >> POSITION_BITS, entries[n] >> (64 - slot_bits)
            row = first_row + (entries[n] & ((1 << POSITION_BITS) - 1))
            while slots[slot] and pairs[slots[slot]].hash != hash:
                slot = (slot + 1) & last_slot
            if slots[slot]:
                repeats[n_repeats] = Repeat(slots[slot], row)
                n_repeats += 1
            else:
                n_pairs += 1
                slots[slot], pairs[n_pairs] = n_pairs, Pair(hash, row, 1)
    return n_repeats


cdef void settle(
    Pair* pairs,
    const Repeat* repeats,
    Py_ssize_t count,
    const int64_t* times,
    bint latest,
    uint8_t* dropped,
    const float* values,
    double* totals,
) noexcept nogil:
    cdef Py_ssize_t n
    cdef int32_t row, kept, number
    cdef bint replaces
    for n in range(count):
        if n + AHEAD < count:
            row, kept = repeats[n + AHEAD].row, pairs[repeats[n + AHEAD].pair].kept
            if times != NULL:
                prefetch(&times[row])
                prefetch(&times[kept])
            if values != NULL:
                prefetch(&values[row])
                prefetch(&values[kept])
        number, row = repeats[n].pair, repeats[n].row
        kept = pairs[number].kept
        if values != NULL:
            totals[number] = (values[kept] if pairs[number].count == 1 else totals[number]) + values[row]
        # Rows come in their order in the log, which breaks ties of time.
        replaces = latest == (times == NULL or times[row] >= times[kept])
        pairs[number].kept = row if replaces else kept
        pairs[number].count += 1
        dropped[kept if replaces else row] = True


cdef void write_totals(
    const Pair* pairs, const Repeat* repeats, Py_ssize_t count, bint mean, float* values, const double* totals
) noexcept nogil:
    cdef Py_ssize_t n, number
    for n in range(count):
        number = repeats[n].pair
        values[pairs[number].kept] = totals[number] / pairs[number].count if mean else totals[number]
