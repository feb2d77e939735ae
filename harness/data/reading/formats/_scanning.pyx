"""Passes over text that Arrow's parsers do not offer, or not fast enough."""

from cpython.bytearray cimport PyByteArray_FromStringAndSize
from libc.stdint cimport int32_t, uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

from harness.data.reading.formats.bits cimport count_bits, lowest_bit, places_of, running_parity
from harness.native.vector cimport hot

import numpy as np

cdef enum:
    TAB = 9
    LINE_FEED = 10
    RETURN = 13
    SPACE = 32
    QUOTE = 34
    COMMA = 44
    BACKSLASH = 92
    CLOSING_BRACE = 125
    # Copying this many bytes of any shorter field is quicker than finding out how many it has.
    SHORT = 16


def unfilled(Py_ssize_t size):
    """A bytearray that nobody has spent a pass on filling with zeros."""
    return PyByteArray_FromStringAndSize(NULL, size)


cdef hot find_kinds(const uint8_t* text, Py_ssize_t size, uint8_t* kinds) noexcept nogil:
    cdef uint8_t every = 0, quote = 255, carriage_return = 255
    cdef Py_ssize_t n
    for n in range(size):
        every |= text[n]
        quote = min(quote, <uint8_t>(text[n] ^ QUOTE))
        carriage_return = min(carriage_return, <uint8_t>(text[n] ^ RETURN))
    kinds[0], kinds[1], kinds[2] = every < 128, quote == 0, carriage_return == 0


def survey(const uint8_t[::1] text):
    """In one pass: whether the text is ASCII, has a quote, and has a carriage return."""
    cdef uint8_t[3] kinds
    with nogil:
        find_kinds(&text[0], text.shape[0], kinds)
    return kinds[0] == 1, kinds[1] == 1, kinds[2] == 1


cdef inline const uint8_t* run_at(
    const uint8_t* text, Py_ssize_t start, Py_ssize_t size, uint8_t* spare
) noexcept nogil:
    """64 bytes of the text. Those past its end are zeros, in `spare`."""
    if start + 64 <= size:
        return text + start
    memset(spare, 0, 64)
    return <const uint8_t*>memcpy(spare, text + start, size - start)


def whole_rows(const uint8_t[::1] text, uint8_t separator_end):
    """Where the last whole row of this CSV text ends, and where a quote opens that is never closed, or -1.

    A quote that is closed in the middle of a field on a later line is a stray one, which would swallow rows.
    The first result is then -1.
    """
    cdef Py_ssize_t start, at, before, size = text.shape[0], end = 0, opened = -1, escaped = -1
    cdef bint spans_lines = False
    cdef uint8_t[64] spare
    cdef const uint8_t* run
    cdef uint64_t marks
    with nogil:
        for start in range(0, size, 64):
            run = run_at(&text[0], start, size, spare)
            marks = places_of(QUOTE, run) | places_of(LINE_FEED, run) | places_of(RETURN, run)
            while marks and end >= 0:
                at = start + lowest_bit(marks)
                marks &= marks - 1
                if text[at] != QUOTE:
                    spans_lines = True
                    if opened < 0 and (text[at] == LINE_FEED or at + 1 < size):
                        end = at + 1
                elif opened < 0:
                    before = at - 1
                    while before >= 0 and text[before] == SPACE != separator_end:
                        before -= 1
                    if before < 0 or text[before] in (separator_end, LINE_FEED, RETURN):
                        opened, spans_lines = at, False
                elif at == escaped:
                    continue
                elif at + 1 < size and text[at + 1] == QUOTE:
                    escaped = at + 1
                elif spans_lines and at + 1 < size and text[at + 1] not in (separator_end, LINE_FEED, RETURN):
                    end = -1
                else:
                    opened = -1
    return end, opened


cdef struct Found:
    Py_ssize_t ends, lines
    # Not 0 if a quote is not around a whole field, or a \r is not before a \n.
    uint64_t odd


cdef hot find_ends(
    const uint8_t* text,
    Py_ssize_t size,
    uint8_t delimiter,
    bint has_quotes,
    bint has_returns,
    int32_t* ends,
    Found* found,
) noexcept nogil:
    """Each mask has a bit for each of 64 bytes. Its last bit is carried on to the next 64."""
    cdef uint64_t quotes, inside = 0, closing = 0, feeds, returns = 0, marks = 1ULL << 63, odd = 0
    cdef uint64_t after_mark, after_closing, after_return, rest
    cdef Py_ssize_t start, n, count = 0, lines = 0
    cdef int32_t* written
    cdef uint8_t[64] spare
    cdef const uint8_t* run
    for start in range(0, size, 64):
        run = run_at(text, start, size, spare)
        after_mark = marks >> 63
        feeds = places_of(LINE_FEED, run)
        marks = places_of(delimiter, run) | feeds
        if has_quotes:
            quotes = places_of(QUOTE, run)
            inside = running_parity(quotes) ^ -(inside >> 63)
            after_closing, closing = closing >> 63, quotes & ~inside
            after_closing |= closing << 1
            feeds, marks = feeds & ~inside, marks & ~inside
            odd |= quotes & inside & ~(marks << 1 | after_mark | after_closing)
            odd |= after_closing & ~(marks | quotes | places_of(RETURN, run))
        if has_returns:
            after_return, returns = returns >> 63, places_of(RETURN, run) & ~inside
            odd |= (returns << 1 | after_return) & ~feeds
        written, rest = ends + count, marks
        count += count_bits(marks)
        lines += count_bits(feeds)
        # Six at a time, past the last bit too, as the end of a loop is hard to predict.
        while rest:
            for n in range(6):
                written[n] = start + lowest_bit(rest | 1ULL << 63)
                rest &= rest - 1
            written += 6
    found[0] = Found(count, lines, odd)


def field_ends(const uint8_t[::1] text, uint8_t delimiter, Py_ssize_t fields, bint quotes, bint returns):
    """Where each field ends, after a -1. None unless this is strict CSV with so many fields on each row.

    `quotes` and `returns` say whether the text may have any.
    """
    cdef int32_t[::1] ends = np.empty(text.shape[0] + 8, np.int32)
    cdef Found found
    cdef Py_ssize_t row
    cdef bint regular
    with nogil:
        ends[0] = -1
        find_ends(&text[0], text.shape[0], delimiter, quotes, returns, &ends[1], &found)
        regular = found.ends == found.lines * fields and ends[found.ends] == text.shape[0] - 1
        regular &= not found.odd
        for row in range(found.lines if regular else 0):
            regular &= text[ends[(row + 1) * fields]] == LINE_FEED
    return np.asarray(ends)[:found.ends + 1] if regular else None


def json_field_ends(const uint8_t[::1] text, const uint8_t[::1] frame, const int32_t[::1] cuts):
    """The same for lines that are all `frame` with a JSON value at each of its inner `cuts`.

    Each value is a field, with its quotes, and so is what comes before it. The last cut is the frame's end.
    """
    cdef Py_ssize_t size = text.shape[0], n_values = cuts.shape[0] - 2, at = 0, count = 1, n, length
    cdef int32_t[::1] ends = np.empty((size // frame.shape[0] + 1) * 2 * n_values + 1, np.int32)
    with nogil:
        ends[0] = -1
        while 0 <= at < size:
            for n in range(n_values + 1):
                length = cuts[n + 1] - cuts[n]
                if at < 0 or at + length > size or memcmp(&text[at], &frame[cuts[n]], length):
                    at = -1
                    break
                at += length
                if n < n_values:
                    ends[count] = at - 1
                    ends[count + 1] = at = end_of_value(&text[0], at, size)
                    count += 2
    return np.asarray(ends)[:count] if at == size else None


cdef inline Py_ssize_t end_of_value(const uint8_t* text, Py_ssize_t start, Py_ssize_t size) noexcept nogil:
    """For a JSON string, number or word. -1 if there is none."""
    cdef Py_ssize_t at = start, before
    cdef const uint8_t* quote
    if at == size or text[at] != QUOTE:
        while at < size and COMMA < text[at] < CLOSING_BRACE:
            at += 1
        return at if at > start else -1
    while True:
        quote = <const uint8_t*>memchr(text + at + 1, QUOTE, size - at - 1)
        if quote == NULL:
            return -1
        at = before = quote - text
        while text[before - 1] == BACKSLASH:
            before -= 1
        if (at - before) % 2 == 0:
            return at + 1


def columns(const uint8_t[::1] text, const int32_t[::1] ends, Py_ssize_t fields, const uint8_t[::1] wanted):
    """The fields that `wanted` marks, without the blanks and quotes around them, in Arrow's layout.

    That is a row of starts for each, and all their bytes.
    """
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
        if min(text[start], text[max(start, stop - 1)]) <= QUOTE:
            if text[start] == QUOTE:
                start, stop = start + 1, stop - 1 - (text[stop - 1] == RETURN)
            while start < stop and is_blank(text[start]):
                start += 1
            while start < stop and is_blank(text[stop - 1]):
                stop -= 1
        if stop - start <= SHORT and start + SHORT <= size:
            memcpy(gathered + total, text + start, SHORT)
        else:
            memcpy(gathered + total, text + start, stop - start)
        total += stop - start
        starts[row + 1] = total


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte <= SPACE and (byte == SPACE or TAB <= byte <= RETURN)
