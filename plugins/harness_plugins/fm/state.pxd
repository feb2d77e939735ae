# The arrays of one training run, as the kernel sees them. `descent.py` makes and owns them.

from libc.math cimport sqrtf
from libc.stdint cimport int32_t, int64_t

from harness.native.vector cimport AHEAD, blend, dot, prefetch_row
from harness_plugins.fm.losses cimport Loss
from harness_plugins.fm.profiles cimport Shape, Table, extend, factors_length, retract

cdef enum:
    CACHED_FLOATS = 1 << 17


# What governs the steps of a weight, or of a feature's factors.
cdef struct Brakes:
    float penalty
    # The second derivative that one row is expected to add.
    float curvature
    float damping
    # The squared gradient that one row's noise may account for.
    float allowance
    # AdaGrad's sum of squared gradients, beyond the allowance.
    float squares


# Mirrors SCALARS in weights.py.
cdef struct Scalars:
    float weight
    Brakes of_weight
    Brakes of_factors


cdef struct Weights:
    Py_ssize_t count
    Scalars* scalars
    float* factors


# Over the rows that used a feature or an item in this round: the pull on its weight, and their number.
cdef struct Tally:
    float pull
    float rows


# Sums that wait for the end of the round. Each slot has `count` entries of its own.
cdef struct Pending:
    Py_ssize_t count
    Tally* tallies
    float* pulls


# A table whose feature 0 is number `first` among the shared weights.
cdef struct Block:
    Table table
    Py_ssize_t first


# The users or the items. `ids` has no weights if they are not among the features.
cdef struct Side:
    Py_ssize_t count
    Weights ids
    Block block
    float* profiles
    float* biases
    # True if the profiles are the ids' factors themselves.
    bint plain


cdef struct State:
    Loss loss
    float step
    Py_ssize_t n_slots
    Side users
    Side items
    # Every feature but the ids, and last of all the intercept.
    Weights shared
    Pending item_sums
    Pending shared_sums
    # Visit v has the rows at positions `starts[v]` to `starts[v + 1]`.
    const int64_t* starts
    const int32_t* row_items
    const float* row_values
    bint rows_have_features
    # Where each position's row is in `row_block`.
    const int32_t* row_numbers
    Block row_block
    # A target is (value − centre) × gain.
    float centre
    float gain
    # The items that BPR may draw.
    const int32_t* rivals
    Py_ssize_t n_rivals


cdef inline bint stays_cached(const State* s, Py_ssize_t length) noexcept nogil:
    """Whether a row of this length for each item fits a core's own cache."""
    return s.items.count * length <= CACHED_FLOATS


cdef inline void prefetch_feature(
    const Block* block, Py_ssize_t row, Py_ssize_t entry, const float* vectors, Py_ssize_t length
) noexcept nogil:
    """Fetches the vector of a later entry of this row."""
    cdef Py_ssize_t soon = min(entry + AHEAD, block.table.starts[row + 1] - 1)
    prefetch_row(vectors + (block.first + block.table.columns[soon]) * length, length)


cdef inline float extend_by_row(
    const State* s, Shape shape, const Block* block, Py_ssize_t row, float* profile
) noexcept nogil:
    cdef Py_ssize_t entry, feature
    cdef float bias = 0
    for entry in range(block.table.starts[row], block.table.starts[row + 1]):
        prefetch_feature(block, row, entry, s.shared.factors, factors_length(shape))
        feature = block.first + block.table.columns[entry]
        bias += extend(
            shape, profile, block.table.values[entry], s.shared.scalars[feature].weight,
            s.shared.factors + feature * factors_length(shape),
        )
    return bias


cdef inline float extend_by_id(Shape shape, const Side* side, Py_ssize_t n, float* profile) noexcept nogil:
    if not side.ids.count:
        return 0
    return extend(shape, profile, 1, side.ids.scalars[n].weight, side.ids.factors + n * factors_length(shape))


cdef inline void retract_row(
    const State* s, Shape shape, const Block* block, Py_ssize_t row, float* profile, float* pull,
    Tally tally, Py_ssize_t slot,
) noexcept nogil:
    """Hands a gradient to each feature of a table's row, for the end of the round."""
    cdef Py_ssize_t entry, feature, length = factors_length(shape)
    cdef Tally* tallies = s.shared_sums.tallies + slot * s.shared_sums.count
    cdef float* pulls = s.shared_sums.pulls + slot * s.shared_sums.count * length
    cdef float x
    for entry in range(block.table.starts[row], block.table.starts[row + 1]):
        prefetch_feature(block, row, entry, s.shared.factors, length)
        prefetch_feature(block, row, entry, pulls, length)
        feature, x = block.first + block.table.columns[entry], block.table.values[entry]
        retract(
            shape, profile, pull, tally.pull, x, s.shared.factors + feature * length, pulls + feature * length
        )
        tallies[feature].pull += x * tally.pull
        tallies[feature].rows += tally.rows


cdef inline float shortened(const Brakes* brakes, float step, float rows) noexcept nogil:
    """The step for the summed gradient of many rows.

    Taken one by one, each SGD step would have lessened the errors of the next. The curvature allows for
    that, and AdaGrad's damping for a curvature that is larger than expected.
    """
    return step / (<float>1 + step * brakes.curvature * rows + brakes.damping * sqrtf(brakes.squares))


cdef inline float kept(const Brakes* brakes, float step, float rows) noexcept nogil:
    """The share of a parameter that the penalty leaves. In this form no penalty can overshoot zero."""
    return <float>1 / (<float>1 + step * brakes.penalty * rows)


cdef inline void take_step(
    const Weights* weights, Py_ssize_t n, const float* pull, Tally tally, float step, Py_ssize_t length
) noexcept nogil:
    cdef Scalars* own = weights.scalars + n
    cdef float stride = shortened(&own.of_weight, step, tally.rows)
    own.weight = (own.weight + stride * tally.pull) * kept(&own.of_weight, stride, tally.rows)
    stride = shortened(&own.of_factors, step, tally.rows)
    cdef float keep = kept(&own.of_factors, stride, tally.rows)
    blend(weights.factors + n * length, keep, pull, keep * stride, length)


cdef inline void take_damped_step(
    const Weights* weights, Py_ssize_t n, const float* pull, Tally tally, float step, Py_ssize_t length
) noexcept nogil:
    cdef Scalars* own = weights.scalars + n
    cdef float zero = 0
    own.of_weight.squares += max(zero, tally.pull * tally.pull - own.of_weight.allowance * tally.rows)
    own.of_factors.squares += max(zero, dot(pull, pull, length) - own.of_factors.allowance * tally.rows)
    take_step(weights, n, pull, tally, step, length)
