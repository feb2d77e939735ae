# How threads cross the grid: the kernel's side of grid.py.

from libc.stdint cimport int64_t

from harness.native.turns cimport publish, take_ticket, wait_for

# Takes the steps for rows start to stop, and adds their squared errors to `squares`.
ctypedef void (*BlockKernel)(
    const void* problem, Py_ssize_t start, Py_ssize_t stop, double* squares
) noexcept nogil


cdef struct Crossing:
    const int64_t* starts
    const int64_t* strips
    const int64_t* bands
    int64_t* next_ticket
    int64_t* passed
    double* squares
    Py_ssize_t n_strips
    Py_ssize_t n_bands
    Py_ssize_t together
    # This thread now has strips[first:end].
    Py_ssize_t first
    Py_ssize_t end


cdef inline Crossing crossing_of(grid, route):
    cdef const int64_t[::1] starts = grid.starts, strips = route.strips, bands = route.bands
    cdef int64_t[::1] next_ticket = route.next_ticket, passed = route.passed
    cdef double[::1] squares = route.squares
    return Crossing(
        &starts[0], &strips[0], &bands[0], &next_ticket[0], &passed[0], &squares[0],
        strips.shape[0], bands.shape[0], route.together, 0, 0,
    )


cdef inline bint take_strips(Crossing* c) noexcept nogil:
    """False once none are left."""
    c.first = take_ticket(c.next_ticket) * c.together
    c.end = min(c.first + c.together, c.n_strips)
    return c.first < c.end


cdef inline void cross_bands(Crossing* c, BlockKernel kernel, const void* problem) noexcept nogil:
    cdef Py_ssize_t band, turn, block
    for band in range(c.n_bands):
        wait_for(c.passed + band, c.first)
        for turn in range(c.first, c.end):
            block = c.strips[turn] * c.n_bands + c.bands[band]
            kernel(problem, c.starts[block], c.starts[block + 1], c.squares + turn)
        publish(c.passed + band, c.end)
