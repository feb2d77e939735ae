from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


def add_similarities(
    const int32_t[:, ::1] lists, const int64_t[::1] place_starts, const int64_t[::1] places,
    const int64_t[::1] rater_starts, const int32_t[::1] raters, Py_ssize_t n_users,
    Py_ssize_t first_item, Py_ssize_t stop_item, double[:, ::1] similarities,
):
    """Gives each place that holds one of these items its similarities to the rarer items of its list.

    A pair is worked out once, however many lists hold it, in a pass over the rarer item's raters.
    """
    cdef Py_ssize_t n_items = rater_starts.shape[0] - 1, width = lists.shape[1]
    cdef uint8_t[::1] rated = np.zeros(n_users, np.uint8)
    cdef int32_t[::1] known_for = np.full(n_items, -1, np.int32)
    cdef double[::1] known = np.empty(n_items)
    cdef Py_ssize_t item, count, place, row, column, other, other_count, entry, shared
    cdef double total
    with nogil:
        for item in range(first_item, stop_item):
            if place_starts[item] == place_starts[item + 1]:
                continue
            count = rater_starts[item + 1] - rater_starts[item]
            for entry in range(rater_starts[item], rater_starts[item + 1]):
                rated[raters[entry]] = 1
            for place in range(place_starts[item], place_starts[item + 1]):
                row = places[place] // width
                total = 0
                for column in range(width):
                    other = lists[row, column]
                    if other < 0:
                        break
                    other_count = rater_starts[other + 1] - rater_starts[other]
                    if other_count == 0 or other_count > count or (other_count == count and other >= item):
                        continue
                    if known_for[other] != item:
                        shared = 0
                        for entry in range(rater_starts[other], rater_starts[other + 1]):
                            shared += rated[raters[entry]]
                        known[other] = shared / sqrt(<double>count * other_count)
                        known_for[other] = item
                    total += known[other]
                similarities[row, places[place] % width] = total
            for entry in range(rater_starts[item], rater_starts[item + 1]):
                rated[raters[entry]] = 0
