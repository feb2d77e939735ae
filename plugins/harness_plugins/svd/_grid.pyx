from libc.stdint cimport int32_t, int64_t, uint32_t, uint64_t

from harness.native.random cimport next_below, stream


def number_blocks(
    const int32_t[::1] users, const int32_t[::1] items, const int32_t[::1] strip_of,
    const int32_t[::1] band_of, int32_t n_bands, int32_t[::1] blocks,
):
    cdef Py_ssize_t row
    with nogil:
        for row in range(users.shape[0]):
            blocks[row] = strip_of[users[row]] * n_bands + band_of[items[row]]


def shuffle_blocks(
    const int64_t[::1] starts, Py_ssize_t first_block, Py_ssize_t end_block,
    int32_t[::1] users, int32_t[::1] items, float[::1] values, uint64_t seed,
):
    cdef Py_ssize_t block, row, other
    cdef uint64_t state
    with nogil:
        for block in range(first_block, end_block):
            state = stream(seed, block)
            for row in range(starts[block] + 1, starts[block + 1]):
                other = starts[block] + next_below(&state, <uint32_t>(row - starts[block] + 1))
                users[row], users[other] = users[other], users[row]
                items[row], items[other] = items[other], items[row]
                values[row], values[other] = values[other], values[row]
