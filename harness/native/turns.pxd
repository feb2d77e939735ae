# Counters by which threads take work and wait their turn without the GIL.
#
# Work taken in ticket order, which waits only for earlier tickets, cannot deadlock and gives the result
# of one thread doing the tickets in order.

from libc.stdint cimport int64_t

cdef extern from *:
    """
    #if defined(_MSC_VER)
      #include <windows.h>
      #define harness_take(counter) InterlockedExchangeAdd64(counter, 1)
      #define harness_peek(counter) InterlockedOr64(counter, 0)
      #define harness_publish(counter, value) InterlockedExchange64(counter, value)
      #define harness_yield() SwitchToThread()
    #else
      #include <sched.h>
      #define harness_take(counter) __atomic_fetch_add(counter, 1, __ATOMIC_ACQ_REL)
      #define harness_peek(counter) __atomic_load_n(counter, __ATOMIC_ACQUIRE)
      #define harness_publish(counter, value) __atomic_store_n(counter, value, __ATOMIC_RELEASE)
      #define harness_yield() sched_yield()
    #endif
    """
    int64_t take_ticket "harness_take"(int64_t* counter) noexcept nogil
    int64_t peek "harness_peek"(int64_t* counter) noexcept nogil
    void publish "harness_publish"(int64_t* counter, int64_t value) noexcept nogil
    void yield_core "harness_yield"() noexcept nogil


cdef inline void wait_for(int64_t* counter, int64_t value) noexcept nogil:
    """Returns once another thread has published `value` or more."""
    cdef int spins = 0
    while peek(counter) < value:
        if spins < 2000:
            spins += 1
        else:
            # The thread that we wait for may need this core.
            yield_core()
