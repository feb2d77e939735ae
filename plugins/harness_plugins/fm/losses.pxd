# The losses of a batch of rows. Unlike exp and log, plain arithmetic vectorises and rounds alike everywhere.

from harness.native.vector cimport add_product, add_scaled, clear

cdef enum:
    # Rows that are scored together, between two steps of their user. It equals LANES.
    BATCH = 16

cdef enum Loss:
    SQUARED
    LOGISTIC
    BPR


cdef struct Batch:
    float scores[BATCH]
    float targets[BATCH]
    # 1 for a row that counts, else 0.
    float live[BATCH]
    # The target less the prediction: minus the loss's derivative with respect to the score.
    float errors[BATCH]
    float losses[BATCH]


cdef inline void open_batch(Batch* batch, int count) noexcept nogil:
    cdef int n
    for n in range(BATCH):
        batch.live[n] = <float>1 if n < count else <float>0


cdef inline void judge_squared(Batch* batch) noexcept nogil:
    add_scaled(batch.scores, batch.targets, -1, BATCH)
    clear(batch.errors, BATCH)
    add_product(batch.errors, batch.live, batch.scores, -1, BATCH)
    add_product(batch.losses, batch.errors, batch.errors, 1, BATCH)


cdef inline void judge_logistic(Batch* batch) noexcept nogil:
    cdef Py_ssize_t n
    cdef float score, size, odds, unlikely, chance, loss, one = 1, zero = 0, half = 0.5, cap = 30
    for n in range(BATCH):
        score = batch.scores[n]
        size = -score if score < zero else score
        odds = exponential(cap if size > cap else size)
        unlikely = one / (one + odds)
        chance = unlikely if score < zero else one - unlikely
        loss = half * (size + score) - batch.targets[n] * score + minus_log_complement(unlikely)
        batch.errors[n] = batch.live[n] * (batch.targets[n] - chance)
        batch.losses[n] += batch.live[n] * loss


cdef inline float exponential(float x) noexcept nogil:
    """eˣ for x from 0 to 30, as a short series for the 32nd root."""
    cdef float one = 1, y = x * <float>(1 / 32.0), square = y * y
    y = one + y + square * (
        <float>(1 / 2.0) + y * <float>(1 / 6.0) + square * (<float>(1 / 24.0) + y * <float>(1 / 120.0))
    )
    y *= y
    y *= y
    y *= y
    y *= y
    return y * y


cdef inline float minus_log_complement(float p) noexcept nogil:
    """−ln(1 − p) for p up to ½, as 2·artanh(p / (2 − p))."""
    cdef float two = 2, s = p / (two - p), square = s * s
    return s * (two + square * (<float>(2 / 3.0) + square * (<float>(2 / 5.0) + square * <float>(2 / 7.0))))
