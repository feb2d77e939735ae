from libc.stdint cimport uint8_t

cdef enum:
    QUOTE = 34
    SPACE = 32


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
                elif byte == 10 or (byte == 13 and position < size):
                    end = position
                field_start = byte in (separator_end, 10, 13) or (field_start and byte == SPACE)
            elif byte != QUOTE:
                spans_lines |= byte in (10, 13)
            elif position < size and text[position] == QUOTE:
                position += 1
            elif spans_lines and position < size and text[position] not in (separator_end, 10, 13):
                end = -1
                break
            else:
                opened = -1
    return end, opened
