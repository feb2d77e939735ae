"""A hash table that numbers texts in the order in which they first appear, one batch after another.

Arrow's dictionary encoding starts afresh with each batch, which would hold the ids of every batch at once.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from harness.data.reading.cells.digits cimport value_of
from harness.native.vector cimport prefetch

import numpy as np

cdef enum:
    # Memory is fetched for this many ids at a time, so that their cache misses overlap.
    RUN = 512
    # A whole number of at most 7 digits needs no hash: it is its own position in a list.
    MOST_DIGITS = 7
    LISTED = 10_000_000
    LONGEST_IN_SLOT = 7
    LONGEST_INTEGER = 20
    START_BITS = 44
    MINUS = 45
    ZERO = 48

cdef struct Slot:
    # A short text, with its length in the top byte; a long text's length and start; or an integer.
    uint64_t content
    # Its low two bits say which of those it is.
    uint32_t hash
    # 0 in a free slot.
    int32_t number_plus_one

cdef enum:
    SHORT, LONG, INTEGER

cdef struct Text:
    const uint8_t* bytes
    Py_ssize_t length
    # The slot that it would fill.
    Slot slot


cdef inline uint64_t mixed(uint64_t key) noexcept nogil:
    return (key ^ (key >> 32)) * 0x9E3779B97F4A7C15ULL


cdef inline Slot slot_for(uint64_t content, uint64_t key, uint32_t kind) noexcept nogil:
    return Slot(content, <uint32_t>(mixed(key) >> 34 << 2) | kind, 0)


cdef inline uint64_t word_at(const uint8_t* text) noexcept nogil:
    cdef uint64_t word
    memcpy(&word, text, 8)
    return word


cdef inline Text text_of(const uint8_t* text, Py_ssize_t length, const uint8_t* end) noexcept nogil:
    """Memory may be read up to `end`."""
    cdef uint64_t key = 0
    cdef Py_ssize_t start
    if length > LONGEST_IN_SLOT:
        for start in range(0, length - 8, 8):
            key = mixed(key ^ word_at(text + start))
        key ^= word_at(text + length - 8)
        return Text(text, length, slot_for(<uint64_t>length << START_BITS, key, LONG))
    if end - text >= 8:
        key = word_at(text) & ((<uint64_t>1 << 8 * length) - 1)
    else:
        for start in range(length):
            key |= <uint64_t>text[start] << 8 * start
    key |= <uint64_t>length << 56
    return Text(text, length, slot_for(key, key, SHORT))


cdef inline int64_t position_in_list(uint64_t word, Py_ssize_t length) noexcept nogil:
    """-1 unless the text is a short whole number. 007 is not, so that it stays apart from 7."""
    if not 0 < length <= MOST_DIGITS or (<uint8_t>word == ZERO and length > 1):
        return -1
    return value_of(word, length)


cdef inline bint are_equal(const uint8_t* one, const uint8_t* other, Py_ssize_t length) noexcept nogil:
    cdef uint64_t difference = word_at(one + length - 8) ^ word_at(other + length - 8)
    cdef Py_ssize_t start
    for start in range(0, length - 8, 8):
        if word_at(one + start) != word_at(other + start):
            return False
    return difference == 0


cdef inline Text spelt(int64_t value, uint8_t* end) noexcept nogil:
    """The digits, written just before `end`."""
    cdef uint64_t rest = -<uint64_t>value if value < 0 else <uint64_t>value
    cdef uint8_t* first = end
    while rest or first == end:
        first -= 1
        first[0] = ZERO + rest % 10
        rest //= 10
    if value < 0:
        first -= 1
        first[0] = MINUS
    return text_of(first, end - first, end)


@cython.final
cdef class TextNumbers:
    cdef uint64_t[:, ::1] slots
    cdef int shift
    cdef Py_ssize_t used_slots
    # The numbers, plus one, of the ids that are short whole numbers.
    cdef int32_t[::1] listed
    cdef uint8_t[::1] text
    cdef int64_t[::1] starts
    cdef Py_ssize_t count

    def __init__(self):
        self.slots = np.zeros((1 << 14, 2), np.uint64)
        self.shift = 32 - 14
        self.listed = np.zeros(LISTED, np.int32)
        self.text = np.empty(1 << 16, np.uint8)
        self.starts = np.zeros(1 << 12, np.int64)

    def texts(self):
        """The distinct texts so far, as bytes and starts."""
        return np.asarray(self.text)[:self.starts[self.count]], np.asarray(self.starts)[:self.count + 1]

    def number(self, const uint8_t[::1] text, const int32_t[::1] starts, int32_t[::1] numbers):
        """Fills `numbers` for the texts of an Arrow string array."""
        cdef Text[RUN] unknown
        cdef Py_ssize_t[RUN] rows
        cdef Py_ssize_t run, row, n, count, length, size = text.shape[0]
        cdef int64_t position
        cdef const uint8_t* cell
        cdef const int32_t* listed = &self.listed[0]
        with nogil:
            for run in range(numbers.shape[0] // RUN + 1):
                count = 0
                for row in range(run * RUN, min((run + 1) * RUN, numbers.shape[0])):
                    cell, length = &text[starts[row]], starts[row + 1] - starts[row]
                    position = position_in_list(word_at(cell), length) if starts[row] + 8 <= size else -1
                    if position >= 0 and listed[position]:
                        numbers[row] = listed[position] - 1
                    else:
                        unknown[count], rows[count] = text_of(cell, length, &text[0] + size), row
                        prefetch(self.first_slot(&unknown[count]))
                        count += 1
                self.make_ready(unknown, count)
                for n in range(count):
                    numbers[rows[n]] = self.number_of(&unknown[n])

    def number_coded(
        self,
        const uint8_t[::1] text,
        const int32_t[::1] starts,
        const int32_t[::1] codes,
        int32_t[::1] known,
        int32_t[::1] numbers,
    ):
        """The same for a dictionary array. `known` remembers the number of each code, or is -1."""
        cdef Text[RUN] unknown
        cdef Py_ssize_t[RUN] rows
        cdef Py_ssize_t run, row, n, count
        cdef int32_t code
        cdef const uint8_t* end = &text[0] + text.shape[0]
        with nogil:
            for run in range(numbers.shape[0] // RUN + 1):
                count = 0
                for row in range(run * RUN, min((run + 1) * RUN, numbers.shape[0])):
                    numbers[row], rows[count] = known[codes[row]], row
                    count += numbers[row] < 0
                for n in range(count):
                    code = codes[rows[n]]
                    unknown[n] = text_of(&text[starts[code]], starts[code + 1] - starts[code], end)
                    prefetch(self.first_slot(&unknown[n]))
                self.make_ready(unknown, count)
                for n in range(count):
                    numbers[rows[n]] = known[codes[rows[n]]] = self.number_of(&unknown[n])

    def number_integers(self, const int64_t[::1] values, int32_t[::1] numbers):
        """The same for integers, each of which stands for its digits."""
        cdef Text[RUN] unknown
        cdef Py_ssize_t[RUN] rows
        cdef Py_ssize_t run, row, n, count
        cdef uint64_t value
        cdef const int32_t* listed = &self.listed[0]
        with nogil:
            for run in range(numbers.shape[0] // RUN + 1):
                count = 0
                for row in range(run * RUN, min((run + 1) * RUN, numbers.shape[0])):
                    value = values[row]
                    numbers[row], rows[count] = listed[value] - 1 if value < LISTED else -1, row
                    count += numbers[row] < 0
                for n in range(count):
                    value = values[rows[n]]
                    unknown[n] = Text(NULL, LONGEST_INTEGER, slot_for(value, value, INTEGER))
                    prefetch(self.first_slot(&unknown[n]))
                self.make_ready(unknown, count)
                for n in range(count):
                    numbers[rows[n]] = self.number_of_integer(&unknown[n])

    cdef inline int32_t number_of_integer(self, const Text* integer) noexcept nogil:
        cdef uint8_t[LONGEST_INTEGER] room
        cdef Slot* slot = self.find(integer)
        if slot.number_plus_one:
            return slot.number_plus_one - 1
        cdef Text digits = spelt(integer.slot.content, &room[0] + LONGEST_INTEGER)
        cdef int32_t number = self.number_of(&digits)
        if integer.slot.content >= LISTED:
            # A second slot for the same id spares spelling it again.
            self.find(integer)[0] = Slot(integer.slot.content, integer.slot.hash, number + 1)
            self.used_slots += 1
        return number

    cdef inline int32_t number_of(self, const Text* text) noexcept nogil:
        cdef int64_t position = position_in_list(text.slot.content, text.length)
        cdef Slot* slot
        if position >= 0:
            if not self.listed[position]:
                self.listed[position] = self.append(text)
            return self.listed[position] - 1
        slot = self.find(text)
        if not slot.number_plus_one:
            slot[0] = text.slot
            slot.content |= self.starts[self.count] if text.length > LONGEST_IN_SLOT else 0
            slot.number_plus_one = self.append(text)
            self.used_slots += 1
        return slot.number_plus_one - 1

    cdef inline Slot* find(self, const Text* text) noexcept nogil:
        """The slot that holds this text, or else the free one where it belongs."""
        cdef uint64_t position = text.slot.hash >> self.shift
        cdef Slot* slot = self.slot_at(position)
        while slot.number_plus_one:
            if slot.hash == text.slot.hash:
                if slot.hash & 3 != LONG:
                    if slot.content == text.slot.content:
                        break
                elif slot.content >> START_BITS == <uint64_t>text.length:
                    if are_equal(self.text_in(slot), text.bytes, text.length):
                        break
            position = (position + 1) & (self.slots.shape[0] - 1)
            slot = self.slot_at(position)
        return slot

    cdef inline Slot* slot_at(self, uint64_t position) noexcept nogil:
        return <Slot*>&self.slots[0, 0] + position

    cdef inline Slot* first_slot(self, const Text* text) noexcept nogil:
        return self.slot_at(text.slot.hash >> self.shift)

    cdef inline const uint8_t* text_in(self, const Slot* slot) noexcept nogil:
        return &self.text[0] + (slot.content & ((<uint64_t>1 << START_BITS) - 1))

    cdef inline int32_t append(self, const Text* text) noexcept nogil:
        memcpy(&self.text[0] + self.starts[self.count], text.bytes, text.length)
        self.starts[self.count + 1] = self.starts[self.count] + text.length
        self.count += 1
        return self.count

    cdef int make_ready(self, const Text* texts, Py_ssize_t count) except -1 nogil:
        """Makes room for these texts, and fetches those that they will be compared with."""
        cdef Py_ssize_t n, n_bytes = self.starts[self.count]
        cdef Slot* slot
        for n in range(count):
            n_bytes += texts[n].length
            if texts[n].slot.hash & 3 == LONG:
                slot = self.first_slot(&texts[n])
                prefetch(self.text_in(slot))
                prefetch(self.text_in(slot) + texts[n].length - 1)
        if self.is_crowded() or n_bytes > self.text.shape[0] or self.count + RUN >= self.starts.shape[0]:
            with gil:
                self.grow(n_bytes)
        return 0

    cdef bint is_crowded(self) noexcept nogil:
        # Each collision is a mispredicted branch, so a table is kept sparse while that costs little memory.
        return (6 if self.slots.shape[0] < 1 << 19 else 2) * (self.used_slots + 2 * RUN) > self.slots.shape[0]

    cdef grow(self, Py_ssize_t n_bytes):
        if n_bytes > self.text.shape[0]:
            self.text = _lengthened(self.text, 2 * n_bytes)
        if self.count + RUN >= self.starts.shape[0]:
            self.starts = _lengthened(self.starts, 2 * self.starts.shape[0])
        if not self.is_crowded():
            return
        if not self.shift:
            raise MemoryError("too many distinct ids")
        cdef uint64_t[:, ::1] smaller = self.slots
        cdef Slot* old = self.slot_at(0)
        cdef uint64_t position
        cdef Py_ssize_t n
        self.slots = np.zeros((2 * smaller.shape[0], 2), np.uint64)
        self.shift -= 1
        with nogil:
            for n in range(smaller.shape[0]):
                if old[n].number_plus_one:
                    position = old[n].hash >> self.shift
                    while self.slot_at(position).number_plus_one:
                        position = (position + 1) & (self.slots.shape[0] - 1)
                    self.slot_at(position)[0] = old[n]


def _lengthened(array, length):
    longer = np.empty_like(array, shape=length)
    longer[:len(array)] = array
    return longer
