from cython cimport floating
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from harness.evaluation.heap cimport Entry, clear, drain, offer
from harness.native.vector cimport LANES, fold, hot, own_row

import numpy as np

cdef enum:
    # Items scored at once against LANES queries: their sums just fit in AVX2's sixteen registers.
    TILE = 6
    # Queries that share one pass over the items. Each has a bit in an item's word of `seen_by`.
    BLOCK = 64


cdef struct Block:
    Py_ssize_t size
    Py_ssize_t n
    const int32_t* users
    # The queries' vectors by groups of LANES, then by factor, so that each query has a lane.
    float* panels
    # The score that an item must reach to enter each query's heap.
    float* bars
    Entry* heaps
    uint64_t* seen_by


cdef inline bint score_tile(
    const float* panel, const float** rows, Py_ssize_t width, const float* bars, own_row scores,
    own_row reached,
) noexcept nogil:
    """Fills TILE × LANES scores, and says whether any of them reaches its query's bar."""
    cdef float a[LANES]
    cdef float b[LANES]
    cdef float c[LANES]
    cdef float d[LANES]
    cdef float e[LANES]
    cdef float f[LANES]
    cdef float weight
    cdef Py_ssize_t factor, lane
    for lane in range(LANES):
        a[lane] = b[lane] = c[lane] = d[lane] = e[lane] = f[lane] = 0
    for factor in range(width):
        for lane in range(LANES):
            weight = panel[factor * LANES + lane]
            a[lane] += weight * rows[0][factor]
            b[lane] += weight * rows[1][factor]
            c[lane] += weight * rows[2][factor]
            d[lane] += weight * rows[3][factor]
            e[lane] += weight * rows[4][factor]
            f[lane] += weight * rows[5][factor]
    for lane in range(LANES):
        scores[lane] = a[lane]
        scores[LANES + lane] = b[lane]
        scores[2 * LANES + lane] = c[lane]
        scores[3 * LANES + lane] = d[lane]
        scores[4 * LANES + lane] = e[lane]
        scores[5 * LANES + lane] = f[lane]
        reached[lane] = 1 if max(a[lane], b[lane], c[lane], d[lane], e[lane], f[lane]) >= bars[lane] else 0
    return fold(reached) > 0


cdef inline void admit(
    Block* block, Py_ssize_t query, const float* scores, const int32_t* names, Py_ssize_t count
) noexcept nogil:
    cdef Entry* heap = block.heaps + query * block.n
    cdef Py_ssize_t slot
    for slot in range(count):
        if (scores[slot * LANES] >= block.bars[query]) & ~(block.seen_by[names[slot]] >> query) & 1:
            offer(heap, block.n, scores[slot * LANES], block.users[query], names[slot])
            block.bars[query] = <float>heap[0].key


cdef hot scan_items(
    Block* block, const float* items, Py_ssize_t width, const int32_t* order, Py_ssize_t n_items
) noexcept nogil:
    cdef const float* rows[TILE]
    cdef float scores[TILE * LANES]
    cdef float reached[LANES]
    cdef Py_ssize_t tile, count, slot, group, first, lane
    for tile in range((n_items + TILE - 1) // TILE):
        count = min(<Py_ssize_t>TILE, n_items - tile * TILE)
        for slot in range(TILE):
            rows[slot] = items + order[tile * TILE + min(slot, count - 1)] * width
        for group in range((block.size + LANES - 1) // LANES):
            first = group * LANES
            if score_tile(block.panels + first * width, rows, width, block.bars + first, scores, reached):
                for lane in range(LANES):
                    if reached[lane]:
                        admit(block, first + lane, scores + lane, order + tile * TILE, count)


def top_of_products(
    const float[:, ::1] queries, const float[:, ::1] items, const int32_t[::1] order,
    const int32_t[::1] users, const int64_t[::1] seen_starts, const int32_t[::1] seen_items,
    int32_t[:, ::1] top,
):
    """Fills `top` from `queries @ items.T`, which is never stored. `order` changes only the speed."""
    cdef Py_ssize_t width = items.shape[1], n_items = items.shape[0]
    cdef Py_ssize_t number, first, query, factor, entry
    cdef float[::1] panels = np.zeros(BLOCK * width + LANES, np.float32)
    cdef uint64_t[::1] seen_by = np.empty(n_items, np.uint64)
    cdef uint8_t[::1] heaps = np.empty(min(BLOCK, top.shape[0]) * top.shape[1] * sizeof(Entry), np.uint8)
    cdef float bars[BLOCK]
    cdef Block block
    block.n = top.shape[1]
    block.panels = &panels[-(<size_t>&panels[0] // sizeof(float)) % LANES]
    block.bars = bars
    block.heaps = <Entry*>&heaps[0]
    block.seen_by = &seen_by[0]
    with nogil:
        for number in range((top.shape[0] + BLOCK - 1) // BLOCK):
            first = number * BLOCK
            block.size = min(<Py_ssize_t>BLOCK, top.shape[0] - first)
            block.users = &users[first]
            clear(block.heaps, block.size * block.n)
            memset(block.seen_by, 0, n_items * sizeof(uint64_t))
            for query in range(BLOCK):
                bars[query] = -INFINITY if query < block.size else INFINITY
            for query in range(block.size):
                for factor in range(width):
                    entry = (query // LANES * width + factor) * LANES + query % LANES
                    block.panels[entry] = queries[first + query, factor]
                for entry in range(seen_starts[block.users[query]], seen_starts[block.users[query] + 1]):
                    seen_by[seen_items[entry]] |= <uint64_t>1 << query
            scan_items(&block, &items[0, 0], width, &order[0], n_items)
            for query in range(block.size):
                drain(block.heaps + query * block.n, block.n, &top[first + query, 0])


def top_of_scores(
    const floating[:, ::1] scores, const int32_t[::1] users, const int64_t[::1] seen_starts,
    const int32_t[::1] seen_items, int32_t[:, ::1] top,
):
    """Fills `top` from a row of all items' scores for each query."""
    cdef Py_ssize_t n = top.shape[1], query, entry, item
    cdef int32_t[::1] seen_in = np.full(scores.shape[1], -1, np.int32)
    cdef uint8_t[::1] space = np.empty(n * sizeof(Entry), np.uint8)
    cdef Entry* heap = <Entry*>&space[0]
    with nogil:
        for query in range(top.shape[0]):
            clear(heap, n)
            for entry in range(seen_starts[users[query]], seen_starts[users[query] + 1]):
                seen_in[seen_items[entry]] = query
            for item in range(scores.shape[1]):
                if scores[query, item] >= heap[0].key and seen_in[item] != query:
                    offer(heap, n, scores[query, item], users[query], item)
            drain(heap, n, &top[query, 0])


def find_hits(
    const int32_t[:, ::1] top, const int32_t[::1] users, const int64_t[::1] wanted_starts,
    const int32_t[::1] wanted_items, const int64_t[::1] seen_starts, const int32_t[::1] seen_items,
    Py_ssize_t n_items, uint8_t[:, ::1] hits, int64_t[::1] relevant,
):
    """An item is relevant to a user if it is wanted and not seen. It counts once, however often wanted."""
    cdef int32_t[::1] relevant_in = np.full(n_items, -1, np.int32)
    cdef Py_ssize_t query, entry, place, count
    with nogil:
        for query in range(top.shape[0]):
            count = 0
            for entry in range(wanted_starts[users[query]], wanted_starts[users[query] + 1]):
                count += relevant_in[wanted_items[entry]] != query
                relevant_in[wanted_items[entry]] = query
            for entry in range(seen_starts[users[query]], seen_starts[users[query] + 1]):
                if relevant_in[seen_items[entry]] == query:
                    relevant_in[seen_items[entry]] = -1
                    count -= 1
            relevant[query] = count
            for place in range(top.shape[1]):
                hits[query, place] = top[query, place] >= 0 and relevant_in[top[query, place]] == query
