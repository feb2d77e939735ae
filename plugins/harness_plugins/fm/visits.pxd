# One visit: all of a user's rows, a batch at a time, with the user's table summed once.

from libc.stdint cimport int32_t, uint32_t, uint64_t

from harness.native.random cimport next_below
from harness.native.vector cimport (
    LANES, add_rows, add_scaled, blend, clear, copy_scaled, dot, fold, prefetch, prefetch_row,
)
from harness_plugins.fm.losses cimport BATCH, BPR, SQUARED, Batch, judge_logistic, judge_squared, open_batch
from harness_plugins.fm.profiles cimport Shape, factors_length, profile_length, retract
from harness_plugins.fm.state cimport (
    State, Tally, extend_by_id, extend_by_row, retract_row, stays_cached, take_step,
)

cdef enum:
    # The profiles of working space that a slot needs: those of a Visit.
    SCRATCH = 5 + BATCH
    # A user with one in this many of the items would waste too many draws on them.
    MANY = 4
    MOST_LINES = 16


cdef struct Slot:
    Py_ssize_t number
    uint64_t random
    float* scratch
    # For each item, the last visit of this slot that had it, plus 1.
    int32_t* seen_by
    int32_t* unseen
    double loss


# A pull is minus the gradient of the loss with respect to a profile.
cdef struct Visit:
    # The profile of the user's table.
    float* table
    float* table_pull
    # The same with the user's id.
    float* user
    float* user_pull
    float* row_pull
    # The same with each row's own features.
    float* queries


cdef struct Rows:
    Py_ssize_t count
    int32_t items[BATCH]
    # For BPR, the item that each row's should outrank.
    int32_t rivals[BATCH]
    int32_t numbers[BATCH]


cdef inline Py_ssize_t list_rivals(const State* s, Slot* slot, int32_t number) noexcept nogil:
    """Marks the visit's items. If they are many, lists the others and returns their number, or else -1."""
    cdef Py_ssize_t n, count = 0
    for n in range(s.starts[number], s.starts[number + 1]):
        slot.seen_by[s.row_items[n]] = number + 1
    if MANY * (s.starts[number + 1] - s.starts[number]) < s.n_rivals:
        return -1
    for n in range(s.n_rivals):
        slot.unseen[count] = s.rivals[n]
        count += slot.seen_by[s.rivals[n]] != number + 1
    return count


cdef inline void draw_rivals(
    const State* s, Slot* slot, int32_t number, Py_ssize_t listed, Rows* rows, Batch* batch
) noexcept nogil:
    """Items that the user does not have. The rows of a user who has them all are left out."""
    cdef int32_t drawn[BATCH]
    cdef bint fits[BATCH]
    cdef Py_ssize_t n = 0, missing, draw
    if listed < 0:
        while n < rows.count:
            # Drawn first and sifted afterwards, so that no draw waits for the verdict on the one before.
            missing = rows.count - n
            for draw in range(missing):
                drawn[draw] = s.rivals[next_below(&slot.random, <uint32_t>s.n_rivals)]
                fits[draw] = slot.seen_by[drawn[draw]] != number + 1
            for draw in range(missing):
                rows.rivals[n] = drawn[draw]
                n += fits[draw]
    else:
        for n in range(rows.count):
            rows.rivals[n] = slot.unseen[next_below(&slot.random, <uint32_t>listed)]
    open_batch(batch, rows.count if listed else 0)
    for n in range(BATCH):
        batch.targets[n] = 1


cdef inline void fetch_items(
    const State* s, const int32_t* items, Py_ssize_t count, Py_ssize_t length
) noexcept nogil:
    cdef Py_ssize_t n
    if not stays_cached(s, length):
        for n in range(count):
            prefetch_row(s.items.profiles + items[n] * length, length)


cdef inline void add_scores(
    const State* s, Py_ssize_t slot, const int32_t* items, Py_ssize_t count, const float* queries,
    Py_ssize_t spacing, float sign, float* scores, Py_ssize_t length,
) noexcept nogil:
    cdef const float* pulls = s.item_sums.pulls + slot * s.item_sums.count * length
    cdef Py_ssize_t n
    cdef float product
    for n in range(count):
        prefetch_row(pulls + items[n] * length, length)
        product = dot(queries + n * spacing, s.items.profiles + items[n] * length, length)
        scores[n] += sign * (s.items.biases[items[n]] + product)


cdef inline void pull_items(
    const State* s, Py_ssize_t slot, const int32_t* items, Py_ssize_t count, const float* queries,
    Py_ssize_t spacing, const float* errors, Py_ssize_t length,
) noexcept nogil:
    cdef Tally* tallies = s.item_sums.tallies + slot * s.item_sums.count
    cdef float* pulls = s.item_sums.pulls + slot * s.item_sums.count * length
    cdef Py_ssize_t n, item
    cdef float error
    for n in range(count):
        item, error = items[n], errors[n]
        # With no rows yet, it holds what an earlier round left.
        blend(pulls + item * length, min(tallies[item].rows, <float>1), queries + n * spacing, error, length)
        tallies[item].pull += error
        tallies[item].rows += <float>1


cdef inline float pass_batch(
    const State* s, Shape shape, Py_ssize_t slot, const Visit* v, const Rows* rows, Batch* batch, float bias
) noexcept nogil:
    """Scores the rows, and hands out their gradients. Returns the pull on the user's bias."""
    cdef Py_ssize_t n, length = profile_length(shape), count = rows.count
    cdef bint pairwise = s.loss == BPR
    cdef Py_ssize_t spacing = length if s.rows_have_features else 0
    cdef float* queries = v.queries if s.rows_have_features else v.user
    # A query's bias cancels out of a pair's difference.
    cdef float bias_share = not pairwise
    cdef float opposites[BATCH]

    for n in range(BATCH):
        batch.scores[n] = bias_share * bias
    if s.rows_have_features:
        for n in range(count):
            copy_scaled(queries + n * length, v.user, 1, length)
            bias = extend_by_row(s, shape, &s.row_block, rows.numbers[n], queries + n * length)
            batch.scores[n] += bias_share * bias
    add_scores(s, slot, rows.items, count, queries, spacing, 1, batch.scores, length)
    if pairwise:
        add_scores(s, slot, rows.rivals, count, queries, spacing, -1, batch.scores, length)

    if s.loss == SQUARED:
        judge_squared(batch)
    else:
        judge_logistic(batch)

    pull_items(s, slot, rows.items, count, queries, spacing, batch.errors, length)
    if pairwise:
        copy_scaled(opposites, batch.errors, -1, BATCH)
        pull_items(s, slot, rows.rivals, count, queries, spacing, opposites, length)
    clear(v.user_pull, length)
    if s.rows_have_features:
        for n in range(count):
            copy_scaled(v.row_pull, s.items.profiles + rows.items[n] * length, batch.errors[n], length)
            if pairwise:
                add_scaled(v.row_pull, s.items.profiles + rows.rivals[n] * length, opposites[n], length)
            retract_row(
                s, shape, &s.row_block, rows.numbers[n], queries + n * length, v.row_pull,
                Tally(bias_share * batch.errors[n], 1), slot,
            )
            add_scaled(v.user_pull, v.row_pull, 1, length)
    else:
        add_rows(v.user_pull, s.items.profiles, rows.items, batch.errors, count, length)
        if pairwise:
            add_rows(v.user_pull, s.items.profiles, rows.rivals, opposites, count, length)
    return bias_share * fold(batch.errors)


cdef inline void step_user(
    const State* s, Shape shape, Py_ssize_t user, const Visit* v, Tally tally
) noexcept nogil:
    cdef Py_ssize_t length = factors_length(shape)
    cdef float* gradient = v.row_pull
    clear(gradient, length)
    retract(shape, v.user, v.user_pull, tally.pull, 1, s.users.ids.factors + user * length, gradient)
    take_step(&s.users.ids, user, gradient, tally, s.step, length)


cdef inline void prefetch_visit(const State* s, Shape shape, int32_t number) noexcept nogil:
    cdef Py_ssize_t line, first = s.starts[number]
    for line in range(min(MOST_LINES, (s.starts[number + 1] - first) // LANES + 1)):
        prefetch(s.row_items + first + line * LANES)
        prefetch(s.row_values + first + line * LANES)
    if s.users.ids.count:
        prefetch(s.users.ids.scalars + number)
        prefetch_row(s.users.ids.factors + number * factors_length(shape), factors_length(shape))


cdef inline void visit(const State* s, Shape shape, Slot* slot, int32_t number) noexcept nogil:
    cdef Py_ssize_t n, length = profile_length(shape), user = number if s.users.count > 1 else 0
    cdef Py_ssize_t first = s.starts[number], count = s.starts[number + 1] - first, left = count
    cdef float* space = slot.scratch
    cdef Visit v = Visit(
        space, space + length, space + 2 * length, space + 3 * length, space + 4 * length, space + 5 * length
    )
    cdef Rows rows
    cdef Batch batch
    cdef Tally tally, total = Tally(0, count)
    cdef float table_bias, bias
    # A prime stride from a random start passes each row once, and undoes any order that the file had.
    cdef Py_ssize_t stride = 2654435761U % <uint32_t>count, at = next_below(&slot.random, <uint32_t>count)
    cdef Py_ssize_t listed = list_rivals(s, slot, number) if s.loss == BPR else 0

    clear(batch.losses, BATCH)
    clear(batch.targets, BATCH)
    clear(v.table, 2 * length)
    table_bias = s.shared.scalars[s.shared.count - 1].weight
    table_bias += extend_by_row(s, shape, &s.users.block, user, v.table)

    while left:
        rows.count = min(BATCH, left)
        left -= rows.count
        for n in range(rows.count):
            rows.items[n] = s.row_items[first + at]
            batch.targets[n] = (s.row_values[first + at] - s.centre) * s.gain
            if s.rows_have_features:
                rows.numbers[n] = s.row_numbers[first + at]
            at += stride
            at = at - count if at >= count else at
        fetch_items(s, rows.items, rows.count, length)
        if s.loss == BPR:
            draw_rivals(s, slot, number, listed, &rows, &batch)
            fetch_items(s, rows.rivals, rows.count, length)
        else:
            open_batch(&batch, rows.count)

        copy_scaled(v.user, v.table, 1, length)
        bias = table_bias + extend_by_id(shape, &s.users, user, v.user)
        tally = Tally(pass_batch(s, shape, slot.number, &v, &rows, &batch, bias), rows.count)
        if s.users.ids.count:
            step_user(s, shape, user, &v, tally)
        add_scaled(v.table_pull, v.user_pull, 1, length)
        total.pull += tally.pull

    retract_row(s, shape, &s.users.block, user, v.table, v.table_pull, total, slot.number)
    n = (slot.number + 1) * s.shared_sums.count - 1
    s.shared_sums.tallies[n].pull += total.pull
    s.shared_sums.tallies[n].rows += total.rows
    slot.loss += fold(batch.losses)
