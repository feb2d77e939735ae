# An epoch is a series of rounds, and a round a series of phases. The slots of one phase write to different
# memory, so threads take them in any order and the result is the same.

from libc.stdint cimport int32_t, int64_t, uint64_t
from libc.string cimport memset

from harness.native.random cimport stream
from harness.native.turns cimport take_ticket, wait_for
from harness.native.vector cimport LANES, add_scaled, clear, hot, prefetch_row
from harness_plugins.fm.losses cimport BPR, LOGISTIC, SQUARED
from harness_plugins.fm.profiles cimport (
    Shape, factors_length, item_shape, profile_length, retract, table_of,
)
from harness_plugins.fm.state cimport (
    Block, Pending, Scalars, Side, State, Tally, Weights, extend_by_id, extend_by_row, retract_row,
    stays_cached, take_damped_step,
)
from harness_plugins.fm.visits cimport SCRATCH, Slot, prefetch_visit, visit

import numpy as np


cpdef enum Phase:
    VISIT
    STEP_ITEMS
    STEP_SHARED
    SUM_ITEMS
    SUM_USERS


SCRATCH_PROFILES = SCRATCH


cdef struct Task:
    Phase phase
    # The visits to make, or the items, features or users to work on.
    Py_ssize_t start
    Py_ssize_t stop
    const int32_t* visits


cdef inline Tally collect(
    const State* s, const Pending* sums, Py_ssize_t n, float* pull, Py_ssize_t length
) noexcept nogil:
    """Adds up what the slots hold for entry n."""
    cdef Tally total = Tally(0, 0)
    cdef Py_ssize_t slot, entry
    clear(pull, length)
    for slot in range(s.n_slots):
        entry = slot * sums.count + n
        if sums.tallies[entry].rows:
            total.pull += sums.tallies[entry].pull
            total.rows += sums.tallies[entry].rows
            add_scaled(pull, sums.pulls + entry * length, 1, length)
    return total


cdef inline void empty(const Pending* sums, Py_ssize_t slot, Py_ssize_t length) noexcept nogil:
    cdef Py_ssize_t entry
    for entry in range(slot * sums.count, (slot + 1) * sums.count):
        if sums.tallies[entry].rows:
            sums.tallies[entry] = Tally(0, 0)
            clear(sums.pulls + entry * length, length)


cdef inline void make_visits(const State* s, Shape shape, Slot* slot, Task task) noexcept nogil:
    cdef Py_ssize_t n, item_floats = s.items.count * profile_length(shape)
    empty(&s.shared_sums, slot.number, factors_length(shape))
    memset(s.item_sums.tallies + slot.number * s.items.count, 0, s.items.count * sizeof(Tally))
    if stays_cached(s, profile_length(shape)):
        # Other cores had this memory last. Fetching it in order is far cheaper than missing it row by row.
        clear(s.item_sums.pulls + slot.number * item_floats, item_floats)
        prefetch_row(s.items.profiles, item_floats)
    for n in range(task.start, task.stop):
        if n + 1 < task.stop:
            prefetch_visit(s, shape, task.visits[n + 1])
        visit(s, shape, slot, task.visits[n])


cdef inline void sum_profile(const State* s, Shape shape, const Side* side, Py_ssize_t n) noexcept nogil:
    cdef float* profile = side.profiles + n * profile_length(shape)
    if side.plain:
        side.biases[n] = side.ids.scalars[n].weight
        return
    clear(profile, profile_length(shape))
    side.biases[n] = extend_by_row(s, shape, &side.block, n, profile)
    side.biases[n] += extend_by_id(shape, side, n, profile)


cdef inline void step_item(const State* s, Shape shape, const Slot* slot, Py_ssize_t item) noexcept nogil:
    cdef Py_ssize_t length = factors_length(shape)
    cdef float* profile = s.items.profiles + item * profile_length(shape)
    cdef float* pull = slot.scratch
    cdef float* gradient = pull + profile_length(shape)
    cdef Tally tally = collect(s, &s.item_sums, item, pull, profile_length(shape))
    if not tally.rows:
        return
    if s.items.plain:
        take_damped_step(&s.items.ids, item, pull, tally, s.step, length)
    elif s.items.ids.count:
        clear(gradient, length)
        retract(shape, profile, pull, tally.pull, 1, s.items.ids.factors + item * length, gradient)
        take_damped_step(&s.items.ids, item, gradient, tally, s.step, length)
    if s.items.block.table.starts[item] == s.items.block.table.starts[item + 1]:
        sum_profile(s, shape, &s.items, item)
    else:
        # The profile is summed again once the table's features have moved.
        retract_row(s, shape, &s.items.block, item, profile, pull, tally, slot.number)


cdef inline void perform(const State* s, Shape shape, Slot* slot, Task task) noexcept nogil:
    cdef Py_ssize_t n
    cdef Tally tally
    if task.phase == VISIT:
        make_visits(s, shape, slot, task)
        return
    for n in range(task.start, task.stop):
        if task.phase == STEP_ITEMS:
            step_item(s, item_shape(shape), slot, n)
        elif task.phase == STEP_SHARED:
            tally = collect(s, &s.shared_sums, n, slot.scratch, factors_length(shape))
            if tally.rows:
                take_damped_step(&s.shared, n, slot.scratch, tally, s.step, factors_length(shape))
        elif task.phase == SUM_ITEMS:
            sum_profile(s, item_shape(shape), &s.items, n)
        else:
            sum_profile(s, shape, &s.users, n)


cdef hot perform_fast(State s, Shape shape, Slot slot, Task task, double* loss) noexcept nogil:
    # With a constant shape the compiler unrolls the loops over orders and factors.
    cdef Py_ssize_t chunks = shape.width // LANES if shape.order == 2 else 0
    if chunks == 1:
        perform(&s, Shape(1 * LANES, 2, False), &slot, task)
    elif chunks == 2:
        perform(&s, Shape(2 * LANES, 2, False), &slot, task)
    elif chunks == 4:
        perform(&s, Shape(4 * LANES, 2, False), &slot, task)
    else:
        perform(&s, shape, &slot, task)
    loss[0] += slot.loss


cdef float* floats(array):
    cdef float[::1] flat = array.reshape(-1).view("float32")
    return &flat[0]


cdef const int32_t* integers(const int32_t[::1] array):
    return &array[0]


cdef Weights weights_of(weights):
    return Weights(len(weights.scalars), <Scalars*>floats(weights.scalars), floats(weights.factors))


cdef Pending pending_of(sums):
    return Pending(sums.tallies.shape[1], <Tally*>floats(sums.tallies), floats(sums.pulls))


cdef Side side_of(side):
    cdef Block block = Block(table_of(side.table), side.first)
    cdef bint plain = side.profiles is side.ids.factors
    return Side(
        len(side.biases), weights_of(side.ids), block, floats(side.profiles), floats(side.biases), plain
    )


cdef class Kernel:
    """Points into the arrays of a Descent, which must outlive it."""

    cdef State state
    cdef Shape shape
    cdef float[:, ::1] scratch
    cdef int32_t[:, ::1] seen_by, unseen
    cdef const int32_t[::1] visits

    def __init__(self, descent):
        rows = descent.rows
        cdef const int64_t[::1] starts = rows.starts
        cdef const float[::1] values = rows.values
        self.shape = Shape(descent.width, descent.settings.order, False)
        self.scratch, self.visits = descent.scratch, descent.schedule.visits
        self.seen_by, self.unseen = np.zeros((2, len(self.scratch), len(descent.items.biases)), np.int32)
        self.state = State(
            loss={"squared": SQUARED, "logistic": LOGISTIC, "bpr": BPR}[descent.settings.loss],
            step=0,
            n_slots=descent.schedule.n_slots,
            users=side_of(descent.users),
            items=side_of(descent.items),
            shared=weights_of(descent.shared),
            item_sums=pending_of(descent.item_sums),
            shared_sums=pending_of(descent.shared_sums),
            starts=&starts[0],
            row_items=integers(rows.items),
            row_values=&values[0],
            rows_have_features=bool(descent.design.rows),
            row_numbers=integers(rows.numbers),
            row_block=Block(table_of(descent.row_table), descent.first_row_feature),
            centre=descent.centre,
            gain=1 / descent.unit,
            rivals=integers(descent.rivals),
            n_rivals=len(descent.rivals),
        )

    def run(
        self, const int64_t[:, ::1] tasks, float step, uint64_t seed, int64_t[::1] turns, double[::1] losses
    ):
        """One thread's share of the tasks: rows of (phase, start, stop), one for each slot in turn.

        `turns` counts the tasks taken, and those finished.
        """
        cdef State state = self.state
        cdef Slot slot
        cdef Task task
        cdef int64_t ticket, number
        state.step = step
        with nogil:
            ticket = take_ticket(&turns[0])
            while ticket < tasks.shape[0]:
                number = ticket % state.n_slots
                slot = Slot(
                    number, stream(seed, ticket), &self.scratch[number, 0], &self.seen_by[number, 0],
                    &self.unseen[number, 0], 0,
                )
                task = Task(<Phase>tasks[ticket, 0], tasks[ticket, 1], tasks[ticket, 2], &self.visits[0])
                wait_for(&turns[1], ticket - number)
                perform_fast(state, self.shape, slot, task, &losses[number])
                take_ticket(&turns[1])
                ticket = take_ticket(&turns[0])
