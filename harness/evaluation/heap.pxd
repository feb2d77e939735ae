# The best few of many candidates, kept in a heap whose root is the worst of them.

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint32_t, uint64_t

from harness.native.random cimport next_bits


cdef struct Entry:
    double key
    uint32_t lot
    int32_t name


cdef inline Entry entry_of(double key, int32_t user, int32_t name) noexcept nogil:
    """Equal keys are ordered by a lot drawn from the user and the name, so no order of ids is favoured."""
    cdef uint64_t state = (<uint64_t><uint32_t>user << 32) | <uint32_t>name
    cdef Entry entry
    entry.key = key
    entry.lot = <uint32_t>(next_bits(&state) >> 32)
    entry.name = name
    return entry


cdef inline bint beats(Entry a, Entry b) noexcept nogil:
    if a.key != b.key:
        return a.key > b.key
    return a.lot > b.lot if a.lot != b.lot else a.name > b.name


cdef inline void clear(Entry* heap, Py_ssize_t size) noexcept nogil:
    """Fills the heap with blanks, named -1, that every finite candidate beats."""
    cdef Py_ssize_t slot
    for slot in range(size):
        heap[slot].key = -INFINITY
        heap[slot].lot = 0
        heap[slot].name = -1


cdef inline void replace_worst(Entry* heap, Py_ssize_t size, Entry entry) noexcept nogil:
    cdef Py_ssize_t slot = 0, child = 1
    while child < size:
        if child + 1 < size:
            child += beats(heap[child], heap[child + 1])
        if not beats(entry, heap[child]):
            break
        heap[slot] = heap[child]
        slot = child
        child = 2 * slot + 1
    heap[slot] = entry


cdef inline void offer(Entry* heap, Py_ssize_t size, double key, int32_t user, int32_t name) noexcept nogil:
    cdef Entry entry
    if key >= heap[0].key:
        entry = entry_of(key, user, name)
        if beats(entry, heap[0]):
            replace_worst(heap, size, entry)


cdef inline void drain(Entry* heap, Py_ssize_t size, int32_t* names) noexcept nogil:
    """Writes the names, best first, and leaves the heap spent."""
    while size:
        size -= 1
        names[size] = heap[0].name
        replace_worst(heap, size, heap[size])
