# Arithmetic on float32 rows whose width is a multiple of LANES (see `padded_rows`).
#
# Sums run over a fixed number of lanes, and fold in a fixed order. Compilers turn that into vector
# instructions, and each instruction set gives the same bits.

from libc.stdint cimport int32_t

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && (!defined(__clang__) || __clang_major__ >= 14)
      #define HARNESS_CLONES __attribute__((target_clones("default", "avx2", "avx512f")))
    #else
      #define HARNESS_CLONES
    #endif
    /* What a kernel calls gets the kernel's instruction set only if it is inlined. */
    #if defined(__clang__)
      #undef CYTHON_INLINE
      #define CYTHON_INLINE __inline__ __attribute__((always_inline, unused))
      #define HARNESS_HOT HARNESS_CLONES
    #elif defined(__GNUC__)
      #define HARNESS_HOT HARNESS_CLONES __attribute__((flatten))
    #else
      #define HARNESS_HOT
    #endif
    #if defined(__GNUC__)
      /* Without the asm, GCC drops calls to a function that does nothing but prefetch. */
      #define HARNESS_PREFETCH(address) ({ __builtin_prefetch(address); __asm__ volatile(""); })
      /* In C because GCC turns a plain loop over so few lanes into fifteen scalar additions. */
      typedef float harness_quad __attribute__((vector_size(16), aligned(4), may_alias));
      static CYTHON_INLINE void harness_fold_to_four(const float* x, float* four) {
        const harness_quad* q = (const harness_quad*)x;
        *(harness_quad*)four = (q[0] + q[2]) + (q[1] + q[3]);
      }
      static CYTHON_INLINE float harness_fold(const float* x) {
        harness_quad four;
        harness_fold_to_four(x, (float*)&four);
        four += (harness_quad){four[2], four[3], four[2], four[3]};
        return four[0] + four[1];
      }
    #else
      #define HARNESS_PREFETCH(address) ((void)0)
      static CYTHON_INLINE void harness_fold_to_four(const float* x, float* four) {
        for (int n = 0; n < 4; n++) four[n] = (x[n] + x[n + 8]) + (x[n + 4] + x[n + 12]);
      }
      static CYTHON_INLINE float harness_fold(const float* x) {
        float four[4];
        harness_fold_to_four(x, four);
        return (four[0] + four[2]) + (four[1] + four[3]);
      }
    #endif
    """
    # A kernel that returns `hot` is compiled once per instruction set, and the loader picks one.
    ctypedef void hot "HARNESS_HOT void"
    # A row that overlaps no other argument.
    ctypedef float* own_row "float* __restrict"
    void prefetch "HARNESS_PREFETCH"(const void* address) noexcept nogil
    # Keeps a rare branch out of the way. Cython defines it.
    bint unlikely(bint condition) noexcept nogil
    # The sum of LANES partial sums.
    float fold "harness_fold"(const float* lanes) noexcept nogil
    # The first half of that. The rest is cheaper for many sums at once.
    void fold_to_four "harness_fold_to_four"(const float* lanes, float* four) noexcept nogil

cdef enum:
    LANES = 16
    # How many turns of a loop early a row should be prefetched.
    AHEAD = 6


cdef inline Py_ssize_t whole_chunks(Py_ssize_t width) noexcept nogil:
    """Rounded down to a multiple of LANES, which tells the compiler that a loop leaves no remainder."""
    return width & -<Py_ssize_t>LANES


cdef inline float dot(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t _
    clear(lanes, LANES)
    for _ in range(width // LANES):
        add_product(lanes, a, b, 1, LANES)
        a += LANES
        b += LANES
    return fold(lanes)


cdef inline void clear(float* y, Py_ssize_t width) noexcept nogil:
    """Writes -0. Adding to that is free, and a memset's narrow stores would stall the loads that follow."""
    cdef Py_ssize_t f
    for f in range(whole_chunks(width)):
        y[f] = -0.0


cdef inline void copy_scaled(own_row y, const float* x, float gain, Py_ssize_t width) noexcept nogil:
    """y = gain * x"""
    cdef Py_ssize_t f
    for f in range(whole_chunks(width)):
        # Adding 0 keeps this from becoming a memcpy, likewise.
        y[f] = gain * x[f] + <float>0


cdef inline void blend(own_row y, float keep, const float* x, float gain, Py_ssize_t width) noexcept nogil:
    """y = keep * y + gain * x"""
    cdef Py_ssize_t f
    for f in range(whole_chunks(width)):
        y[f] = keep * y[f] + gain * x[f]


cdef inline void add_scaled(own_row y, const float* x, float gain, Py_ssize_t width) noexcept nogil:
    """y += gain * x. A local y of LANES values stays in registers."""
    blend(y, 1, x, gain, width)


cdef inline void add_product(
    own_row y, const float* a, const float* b, float gain, Py_ssize_t width
) noexcept nogil:
    """y += gain * a * b"""
    cdef Py_ssize_t f
    for f in range(whole_chunks(width)):
        y[f] += gain * a[f] * b[f]


cdef inline void add_rows(
    own_row y, const float* rows, const int32_t* indexes, const float* gains, Py_ssize_t count,
    Py_ssize_t width,
) noexcept nogil:
    """y += Σ gains[n] * rows[indexes[n]], four at a time."""
    cdef const float* a
    cdef const float* b
    cdef const float* c
    cdef const float* d
    cdef Py_ssize_t four, n, f
    for four in range(count // 4):
        n = 4 * four
        a, b = rows + indexes[n] * width, rows + indexes[n + 1] * width
        c, d = rows + indexes[n + 2] * width, rows + indexes[n + 3] * width
        for f in range(whole_chunks(width)):
            y[f] += gains[n] * a[f] + gains[n + 1] * b[f] + gains[n + 2] * c[f] + gains[n + 3] * d[f]
    for n in range(count // 4 * 4, count):
        add_scaled(y, rows + indexes[n] * width, gains[n], width)


cdef inline void blend_pair(
    own_row p, float keep_p, own_row q, float keep_q, float gain, Py_ssize_t width
) noexcept nogil:
    """p, q = keep_p * p + gain * q, keep_q * q + gain * p: one SGD step. It takes any width."""
    cdef Py_ssize_t f
    for f in range(width):
        p[f], q[f] = keep_p * p[f] + gain * q[f], keep_q * q[f] + gain * p[f]


cdef inline void prefetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t chunk
    for chunk in range(width // LANES):
        prefetch(row + chunk * LANES)
