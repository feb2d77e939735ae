"""Numbers and dates of the plainest form, several times faster than Arrow's cast, which takes every form."""

from libc.math cimport NAN
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from harness.data.reading.cells.digits cimport value_of

ctypedef fused number:
    int64_t
    float
    double

cdef enum:
    MINUS = 45
    POINT = 46
    ZERO = 48
    DAYS_BEFORE_1970 = 719_162
    SPELLING_BITS = 12

cdef double[19] POWERS_OF_TEN = [10.0**n for n in range(19)]
cdef uint32_t[13] DAYS_BEFORE_MONTH = [0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365]


def parse(const uint8_t[::1] text, const int32_t[::1] starts, number[::1] values):
    """Fills `values` from an Arrow string array. False if a text is not like -12.5, or for integers, -12.

    For floats, an empty text is NaN.
    """
    # Ratings have few spellings, and looking one up has no branch that depends on its length.
    cdef uint64_t[1 << SPELLING_BITS] spellings
    cdef number[1 << SPELLING_BITS] meanings
    cdef uint64_t spelling = 0, slot
    cdef Py_ssize_t row, start, length
    cdef bint is_plain = True
    with nogil:
        memset(spellings, 0, sizeof(spellings))
        for row in range(values.shape[0]):
            start, length = starts[row], starts[row + 1] - starts[row]
            if 8 < length < 16 and parse_whole(&text[start], length, &values[row]):
                continue
            if length >= 8 or start + 8 > text.shape[0]:
                is_plain = parse_one(&text[start], length, &values[row])
            else:
                memcpy(&spelling, &text[start], 8)
                spelling = (spelling << (56 - 8 * length) << 8) | (length + 1)
                slot = (spelling ^ spelling >> 32) * 0x9E3779B97F4A7C15ULL >> (64 - SPELLING_BITS)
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


def parse_times(const uint8_t[::1] text, const int32_t[::1] starts, int64_t[::1] times):
    """Microseconds since 1970. False unless each is like 2024-01-31 or 2024-01-31T13:30:00, with any Z."""
    cdef Py_ssize_t row = 0, length
    cdef const uint8_t* cell
    cdef int64_t day, second
    with nogil:
        while row < times.shape[0]:
            cell, length = &text[starts[row]], starts[row + 1] - starts[row]
            if length != 10 and length != 19 and (length != 20 or cell[19] != b"Z"):
                break
            day, second = day_of(cell), 0 if length == 10 else second_of(cell + 10)
            if day < 0 or second < 0:
                break
            times[row] = ((day - DAYS_BEFORE_1970) * 86_400 + second) * 1_000_000
            row += 1
    return row == times.shape[0]


cdef inline uint32_t two_digits(const uint8_t* text) noexcept nogil:
    """Far too large for any part of a date if they are not digits."""
    cdef uint8_t tens = text[0] - ZERO, ones = text[1] - ZERO
    return 10 * tens + ones if tens < 10 and ones < 10 else 10_000


cdef inline int64_t day_of(const uint8_t* text) noexcept nogil:
    """Days since 0001-01-01, or -1."""
    cdef uint32_t past = 100 * two_digits(text) + two_digits(text + 2) - 1, year = past + 1
    cdef uint32_t month = two_digits(text + 5) - 1, day = two_digits(text + 8) - 1
    if past >= 9999 or month >= 12 or text[4] != MINUS or text[7] != MINUS:
        return -1
    cdef uint32_t leap = (year % 4 == 0) & ((year % 100 != 0) | (year % 400 == 0))
    if day >= DAYS_BEFORE_MONTH[month + 1] - DAYS_BEFORE_MONTH[month] + (leap & (month == 1)):
        return -1
    day += DAYS_BEFORE_MONTH[month] + (leap & (month > 1))
    return 365 * past + past // 4 - past // 100 + past // 400 + day


cdef inline int64_t second_of(const uint8_t* text) noexcept nogil:
    """For T13:30:00, with a T or a space. -1 for anything else."""
    cdef uint32_t hour = two_digits(text + 1), minute = two_digits(text + 4), second = two_digits(text + 7)
    if text[0] not in b"T " or text[3] != b":" or text[6] != b":" or hour > 23 or minute > 59 or second > 59:
        return -1
    return 3600 * hour + 60 * minute + second
