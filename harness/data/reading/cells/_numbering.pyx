"""A hash table that numbers texts in the order in which they first appear, one batch after another.

Arrow's dictionary encoding starts afresh with each batch, which would hold the ids of every batch at once.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from harness.data.reading.cells.digits cimport value_of
from harness.native.vector cimport prefetch

import numpy as np

cdef enum:
    # Slots are fetched for this many texts at a time, so that their cache misses overlap.
    RUN = 64
    MOST_DIGITS = 7

cdef struct Slot:
    # The text itself if it has at most 8 bytes, which most ids do; otherwise its hash.
    uint64_t key
    int32_t length
    # 0 in a free slot.
    int32_t number_plus_one

cdef uint64_t[9] FIRST_BYTES
for _count in range(9):
    memset(&FIRST_BYTES[_count], 255, _count)

# Where the ids of each length start in `by_value`, so that 7 and 007 stay apart.
cdef int64_t[MOST_DIGITS + 2] FIRST_OF_LENGTH = [(10**length - 1) // 9 for length in range(MOST_DIGITS + 2)]


cdef inline uint64_t mixed(uint64_t key) noexcept nogil:
    return (key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL


cdef inline uint64_t key_of(const uint8_t* text, Py_ssize_t length, Py_ssize_t readable) noexcept nogil:
    cdef uint64_t key = 0, word
    cdef Py_ssize_t start = 0
    if readable < 8:
        memcpy(&key, text, length)
        return key
    if length <= 8:
        memcpy(&key, text, 8)
        return key & FIRST_BYTES[length]
    while start < length:
        memcpy(&word, text + min(start, length - 8), 8)
        key = mixed(key ^ word)
        start += 8
    return key


cdef inline bint are_equal(const uint8_t* one, const uint8_t* other, Py_ssize_t length) noexcept nogil:
    """For texts of more than 8 bytes. With no early exit, several comparisons can wait on memory at once."""
    cdef uint64_t mine, theirs, difference = 0
    cdef Py_ssize_t word
    for word in range((length + 7) >> 3):
        memcpy(&mine, one + min(8 * word, length - 8), 8)
        memcpy(&theirs, other + min(8 * word, length - 8), 8)
        difference |= mine ^ theirs
    return difference == 0


@cython.final
cdef class TextNumbers:
    cdef uint64_t[:, ::1] slots
    cdef int shift
    # A short cut for ids of a few digits: their numbers plus one, far more densely than in `slots`.
    cdef int32_t[::1] by_value
    cdef uint8_t[::1] text
    cdef int64_t[::1] starts
    cdef Py_ssize_t count

    def __init__(self):
        self.slots = np.zeros((1 << 10, 2), np.uint64)
        self.shift = 64 - 10
        self.by_value = np.zeros(FIRST_OF_LENGTH[MOST_DIGITS + 1], np.int32)
        self.text = np.empty(1 << 10, np.uint8)
        self.starts = np.zeros(1 << 10, np.int64)

    def texts(self):
        """The distinct texts so far, as bytes and starts."""
        return np.array(self.text[:self.starts[self.count]]), np.array(self.starts[:self.count + 1])

    def number(self, const uint8_t[::1] text, const int32_t[::1] starts, int32_t[::1] numbers):
        """Fills `numbers` for the texts of an Arrow string array."""
        cdef Py_ssize_t first = 0, count, n_bytes
        if starts.shape[0] != numbers.shape[0] + 1:
            raise ValueError("each text needs a number")
        with nogil:
            while first < numbers.shape[0]:
                count = min(<Py_ssize_t>RUN, numbers.shape[0] - first)
                n_bytes = self.starts[self.count] + starts[first + count] - starts[first]
                if self.is_crowded() or n_bytes > self.text.shape[0]:
                    with gil:
                        self.grow(n_bytes)
                self.number_run(&text[0], text.shape[0], &starts[first], &numbers[first], count)
                first += count

    cdef void number_run(
        self, const uint8_t* text, Py_ssize_t size, const int32_t* starts, int32_t* numbers, Py_ssize_t count
    ) noexcept nogil:
        cdef uint64_t[RUN] keys
        cdef int32_t* short_cuts[RUN]
        cdef int32_t* by_value = &self.by_value[0]
        cdef int64_t value
        cdef Py_ssize_t n, length
        for n in range(count):
            length = starts[n + 1] - starts[n]
            keys[n] = key_of(text + starts[n], length, size - starts[n])
            value = value_of(keys[n], length) if 0 < length <= MOST_DIGITS else -1
            if value >= 0:
                short_cuts[n] = by_value + FIRST_OF_LENGTH[length] + value
                prefetch(short_cuts[n])
            else:
                short_cuts[n] = NULL
                prefetch(&self.slots[mixed(keys[n]) >> self.shift, 0])
        for n in range(count):
            if short_cuts[n] != NULL and short_cuts[n][0]:
                numbers[n] = short_cuts[n][0] - 1
                continue
            numbers[n] = self.look_up(keys[n], text + starts[n], starts[n + 1] - starts[n])
            if short_cuts[n] != NULL:
                short_cuts[n][0] = numbers[n] + 1

    cdef inline int32_t look_up(self, uint64_t key, const uint8_t* text, int32_t length) noexcept nogil:
        cdef uint64_t position = mixed(key) >> self.shift
        cdef Slot* slot = <Slot*>&self.slots[position, 0]
        while slot.number_plus_one:
            if slot.key == key and slot.length == length:
                if length <= 8 or are_equal(&self.text[self.starts[slot.number_plus_one - 1]], text, length):
                    return slot.number_plus_one - 1
            position = (position + 1) & (self.slots.shape[0] - 1)
            slot = <Slot*>&self.slots[position, 0]
        memcpy(&self.text[0] + self.starts[self.count], text, length)
        self.starts[self.count + 1] = self.starts[self.count] + length
        self.count += 1
        slot[0] = Slot(key, length, self.count)
        return self.count - 1

    cdef bint is_crowded(self) noexcept nogil:
        # Each collision is a mispredicted branch, so a table is kept sparse while that costs little memory.
        return (8 if self.slots.shape[0] < 1 << 19 else 2) * (self.count + RUN) > self.slots.shape[0]

    cdef grow(self, Py_ssize_t n_bytes):
        if n_bytes > self.text.shape[0]:
            self.text = np.pad(self.text, (0, n_bytes))
        if not self.is_crowded():
            return
        cdef uint64_t[:, ::1] larger = np.zeros((2 * self.slots.shape[0], 2), np.uint64)
        cdef Slot* old = <Slot*>&self.slots[0, 0]
        cdef Slot* new = <Slot*>&larger[0, 0]
        cdef uint64_t position
        cdef Py_ssize_t n
        self.starts = np.pad(self.starts[:self.count + 1], (0, self.slots.shape[0] - self.count))
        self.shift -= 1
        for n in range(self.slots.shape[0]):
            if old[n].number_plus_one:
                position = mixed(old[n].key) >> self.shift
                while new[position].number_plus_one:
                    position = (position + 1) & (larger.shape[0] - 1)
                new[position] = old[n]
        self.slots = larger
