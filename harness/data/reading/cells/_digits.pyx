"""Numbers of the plainest form, several times faster than Arrow's cast, which takes every form."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from harness.data.reading.cells.digits cimport value_of

ctypedef fused number:
    int64_t
    float
    double

cdef enum:
    MINUS = 45
    POINT = 46
    ZERO = 48

cdef double[19] POWERS_OF_TEN = [10.0**n for n in range(19)]


def parse(const uint8_t[::1] text, const int32_t[::1] starts, number[::1] values):
    """Fills `values` from an Arrow string array. False if a text is not like -12.5, or for integers, -12.

    For floats, an empty text is NaN.
    """
    # Ratings have few spellings, and looking one up has no branch that depends on its length.
    cdef uint64_t[256] spellings = [0] * 256
    cdef number[256] meanings
    cdef uint64_t spelling = 0
    cdef uint8_t slot
    cdef Py_ssize_t row, start, length
    cdef bint is_plain = True
    with nogil:
        for row in range(values.shape[0]):
            start, length = starts[row], starts[row + 1] - starts[row]
            if 8 < length < 16 and parse_whole(&text[start], length, &values[row]):
                continue
            if length >= 8 or start + 8 > text.shape[0]:
                is_plain = parse_one(&text[start], length, &values[row])
            else:
                memcpy(&spelling, &text[start], 8)
                spelling = (spelling << (56 - 8 * length) << 8) | (length + 1)
                slot = (spelling * 0x9E3779B97F4A7C15ULL + (spelling >> 32) * 0xC2B2AE3D27D4EB4FULL) >> 56
                if spellings[slot] != spelling:
                    spellings[slot] = spelling
                    is_plain = parse_one(&text[start], length, &meanings[slot])
                values[row] = meanings[slot]
            if not is_plain:
                break
    return is_plain


cdef inline bint parse_whole(const uint8_t* text, Py_ssize_t length, number* value) noexcept nogil:
    """For 9 to 15 digits and nothing else, as in a Unix time."""
    cdef uint64_t first, last
    memcpy(&first, text, 8)
    memcpy(&last, text + length - 8, 8)
    cdef int64_t high = value_of(first, length - 8), low = value_of(last, 8)
    value[0] = <number>(100_000_000 * high + low)
    return (high | low) >= 0


cdef inline bint parse_one(const uint8_t* text, Py_ssize_t length, number* value) noexcept nogil:
    cdef bint negative = length > 0 and text[0] == MINUS
    cdef Py_ssize_t position = negative, digits = length - negative, point = length
    cdef int64_t whole = 0
    cdef uint8_t digit
    if digits > 18:
        return False
    while position < length:
        digit = text[position] - ZERO
        position += 1
        if digit < 10:
            whole = 10 * whole + digit
        elif digit == <uint8_t>(POINT - ZERO) and digits == length - negative:
            point = position
            digits -= 1
        else:
            return False
    whole = -whole if negative else whole
    if number is int64_t:
        value[0] = whole
        return 0 < digits == length - negative
    else:
        # A double holds 15 digits exactly, and so one division rounds the decimal correctly.
        value[0] = <number>(whole / POWERS_OF_TEN[length - point]) if length else NAN
        return 0 < digits <= 15 or not length
