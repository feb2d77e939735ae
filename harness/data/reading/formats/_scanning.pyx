"""Passes over delimited text that Arrow's parser does not offer, or not fast enough."""

from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memcpy, memset

from harness.native.vector cimport hot

import numpy as np

cdef extern from *:
    """
    #if defined(_MSC_VER)
    #include <intrin.h>
    static int lowest_bit(unsigned __int64 bits) { unsigned long n; _BitScanForward64(&n, bits); return n; }
    #else
    #define lowest_bit __builtin_ctzll
    #endif
    """
    int lowest_bit(uint64_t bits) noexcept nogil

cdef enum:
    TAB = 9
    LINE_FEED = 10
    RETURN = 13
    SPACE = 32
    QUOTE = 34
    # Copying this many bytes of any shorter field is quicker than finding out how many it has.
    SHORT = 16
    # Counts over so many bytes fit in a byte, which lets the compiler use the widest vectors.
    RUN = 192


def whole_rows(const uint8_t[::1] text, uint8_t separator_end):
    """Where the last whole row of this CSV text ends, and where a quote opens that is never closed, or -1.

    A quote that is closed in the middle of a field on a later line is a stray one, which would swallow rows.
    The first result is then -1.
    """
    cdef Py_ssize_t position = 0, size = text.shape[0], end = 0, opened = -1
    cdef bint field_start = True, spans_lines = False
    cdef uint8_t byte
    with nogil:
        while position < size:
            byte = text[position]
            position += 1
            if opened < 0:
                if byte == QUOTE and field_start:
                    opened, spans_lines = position - 1, False
                elif byte == LINE_FEED or (byte == RETURN and position < size):
                    end = position
                field_start = byte in (separator_end, LINE_FEED, RETURN) or (field_start and byte == SPACE)
            elif byte != QUOTE:
                spans_lines |= byte in (LINE_FEED, RETURN)
            elif position < size and text[position] == QUOTE:
                position += 1
            elif spans_lines and position < size and text[position] not in (separator_end, LINE_FEED, RETURN):
                end = -1
                break
            else:
                opened = -1
    return end, opened


cdef inline uint64_t as_bits(const uint8_t* flags) noexcept nogil:
    """64 bytes that are 0 or 1 as 64 bits."""
    cdef uint64_t bits = 0, word
    cdef int n
    for n in range(8):
        memcpy(&word, flags + 8 * n, 8)
        bits |= (word * 0x0102040810204080ULL) >> 56 << (8 * n)
    return bits


cdef struct Counts:
    Py_ssize_t ends, lines, returns


cdef hot find_ends(
    const uint8_t* text, Py_ssize_t size, uint8_t delimiter, int32_t* ends, Counts* counts
) noexcept nogil:
    cdef Py_ssize_t run, start, length, n, _, count = 0
    cdef uint8_t[RUN + 64] is_end
    cdef uint8_t byte, lines, returns
    cdef uint64_t bits
    for run in range((size + RUN - 1) // RUN):
        start = run * RUN
        length = min(<Py_ssize_t>RUN, size - start)
        lines = returns = 0
        for n in range(length):
            byte = text[start + n]
            is_end[n] = (byte == delimiter) | (byte == LINE_FEED)
            lines += byte == LINE_FEED
            returns += byte == RETURN
        memset(&is_end[length], 0, 64)
        counts.lines += lines
        counts.returns += returns
        for n in range(0, length, 64):
            bits = as_bits(&is_end[n])
            # Six at a time, past the last bit too, as the end of a loop is hard to predict.
            while bits:
                for _ in range(6):
                    ends[count] = start + n + lowest_bit(bits | 1ULL << 63)
                    count += bits != 0
                    bits &= bits - 1
    counts.ends = count


def field_ends(const uint8_t[::1] text, uint8_t delimiter, Py_ssize_t fields):
    """Where each field of text without quotes ends, after a -1. None unless every line has so many fields."""
    cdef int32_t[::1] ends = np.empty(text.shape[0] + 2, np.int32)
    cdef Counts counts = Counts(0, 0, 0)
    cdef Py_ssize_t row, position
    cdef bint regular
    with nogil:
        ends[0] = -1
        find_ends(&text[0], text.shape[0], delimiter, &ends[1], &counts)
        regular = counts.ends == counts.lines * fields and ends[counts.ends] == text.shape[0] - 1
        for row in range(counts.lines if regular else 0):
            position = ends[(row + 1) * fields]
            regular &= text[position] == LINE_FEED
            counts.returns -= position > 0 and text[position - 1] == RETURN
    return np.asarray(ends)[:counts.ends + 1] if regular and counts.returns == 0 else None


def columns(const uint8_t[::1] text, const int32_t[::1] ends, Py_ssize_t fields, const uint8_t[::1] wanted):
    """The fields that `wanted` marks, trimmed, in Arrow's layout: a row of starts each, and all bytes."""
    cdef Py_ssize_t field, n_rows = (ends.shape[0] - 1) // fields, column = 0
    cdef int32_t[:, ::1] starts = np.empty((np.count_nonzero(wanted), n_rows + 1), np.int32)
    cdef uint8_t[::1] gathered = np.empty(text.shape[0] + SHORT, np.uint8)
    cdef int32_t total = 0
    cdef int32_t* own
    with nogil:
        for field in range(min(fields, wanted.shape[0])):
            if wanted[field]:
                own = &starts[column, 0]
                own[0] = total
                gather(&text[0], text.shape[0], &ends[field], fields, n_rows, own, &gathered[0])
                total = own[n_rows]
                column += 1
    return np.asarray(starts), np.asarray(gathered)


cdef void gather(
    const uint8_t* text,
    Py_ssize_t size,
    const int32_t* ends,
    Py_ssize_t fields,
    Py_ssize_t n_rows,
    int32_t* starts,
    uint8_t* gathered,
) noexcept nogil:
    cdef Py_ssize_t row, start, stop, total = starts[0]
    for row in range(n_rows):
        start, stop = ends[row * fields] + 1, ends[row * fields + 1]
        while is_blank(text[start]) and start < stop:
            start += 1
        while stop > start and is_blank(text[stop - 1]):
            stop -= 1
        if stop - start <= SHORT and start + SHORT <= size:
            memcpy(gathered + total, text + start, SHORT)
        else:
            memcpy(gathered + total, text + start, stop - start)
        total += stop - start
        starts[row + 1] = total


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte <= SPACE and (byte == SPACE or TAB <= byte <= RETURN)
