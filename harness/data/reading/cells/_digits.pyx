"""Numbers of the plainest form, several times faster than Arrow's cast, which takes every form."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

ctypedef fused number:
    int64_t
    float
    double

cdef enum:
    MINUS = 45
    POINT = 46
    ZERO = 48

cdef double[16] POWERS_OF_TEN = [10.0**n for n in range(16)]


def parse(const uint8_t[::1] text, const int32_t[::1] starts, number[::1] values):
    """Fills `values` from an Arrow string array. False if a text is not like -12.5, or for integers, -12.

    For floats, an empty text is NaN.
    """
    cdef bint is_plain
    with nogil:
        is_plain = parse_all(text, starts, values)
    return is_plain


cdef inline bint eight_digits(const uint8_t* text, int64_t* value) noexcept nogil:
    """Joins neighbouring digits in one word, into pairs, then fours, then eight. False if any is no digit."""
    cdef uint64_t word
    memcpy(&word, text, 8)
    word ^= 0x3030303030303030ULL
    if (word | (word + 0x0606060606060606ULL)) & 0xF0F0F0F0F0F0F0F0ULL:
        return False
    word = (10 * word + (word >> 8)) & 0x00FF00FF00FF00FFULL
    word = (100 * word + (word >> 16)) & 0x0000FFFF0000FFFFULL
    value[0] = (10000 * word + (word >> 32)) & 0xFFFFFFFFULL
    return True


cdef bint parse_all(const uint8_t[::1] text, const int32_t[::1] starts, number[::1] values) noexcept nogil:
    cdef Py_ssize_t row, position, stop, point, digits
    cdef int64_t whole
    cdef uint8_t digit
    cdef bint negative
    cdef Py_ssize_t most_digits = 15
    if number is int64_t:
        most_digits = 18
    for row in range(values.shape[0]):
        position, stop = starts[row], starts[row + 1]
        if position == stop:
            if number is int64_t:
                return False
            else:
                values[row] = NAN
                continue
        negative = text[position] == MINUS
        position += negative
        whole, point, digits = 0, 0, stop - position
        # Within these lengths the digits fit, and so one division rounds a decimal correctly.
        if digits > most_digits:
            return False
        if digits >= 8 and eight_digits(&text[position], &whole):
            position += 8
        while position < stop:
            digit = text[position] - ZERO
            position += 1
            if digit < 10:
                whole = 10 * whole + digit
            elif number is not int64_t and digit == <uint8_t>(POINT - ZERO) and not point:
                point = position
                digits -= 1
            else:
                return False
        if not digits:
            return False
        whole = -whole if negative else whole
        if number is int64_t:
            values[row] = whole
        else:
            values[row] = <number>(whole / POWERS_OF_TEN[stop - point if point else 0])
    return True
