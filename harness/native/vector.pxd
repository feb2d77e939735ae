# Arithmetic on float32 rows whose width is a multiple of LANES (see `padded_rows`).
#
# Every loop runs over a fixed number of lanes, and sums fold in a fixed order. Compilers turn that into
# vector instructions, and each instruction set gives the same bits.

cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
      #define HARNESS_HOT __attribute__((target_clones("default", "avx2", "avx512f"), flatten))
    #elif defined(__x86_64__) && defined(__GLIBC__) && __clang_major__ >= 14
      #define HARNESS_HOT __attribute__((target_clones("default", "avx2", "avx512f")))
    #else
      #define HARNESS_HOT
    #endif
    #if defined(__GNUC__)
      #define HARNESS_PREFETCH(address) __builtin_prefetch(address)
    #else
      #define HARNESS_PREFETCH(address) ((void)0)
    #endif
    /* In C because GCC turns a plain loop over so few lanes into fifteen scalar additions. */
    static inline float harness_fold(const float* x) {
    #if defined(__GNUC__)
      typedef float quad __attribute__((vector_size(16), aligned(4), may_alias));
      const quad* q = (const quad*)x;
      quad four = (q[0] + q[2]) + (q[1] + q[3]);
      four += (quad){four[2], four[3], four[2], four[3]};
      return four[0] + four[1];
    #else
      float four[4];
      for (int n = 0; n < 4; n++) four[n] = (x[n] + x[n + 8]) + (x[n + 4] + x[n + 12]);
      return (four[0] + four[2]) + (four[1] + four[3]);
    #endif
    }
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

cdef enum:
    LANES = 16
    # How many turns of a loop early a row should be prefetched.
    AHEAD = 6


cdef inline float dot(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    cdef float lanes[LANES]
    cdef Py_ssize_t chunk, lane
    for lane in range(LANES):
        # Unlike 0, this changes no number, so the compiler drops the first addition.
        lanes[lane] = -0.0
    for chunk in range(width // LANES):
        for lane in range(LANES):
            lanes[lane] += a[chunk * LANES + lane] * b[chunk * LANES + lane]
    return fold(lanes)


cdef inline void blend(own_row y, float keep, const float* x, float gain, Py_ssize_t width) noexcept nogil:
    """y = keep * y + gain * x"""
    cdef Py_ssize_t chunk, lane
    for chunk in range(width // LANES):
        for lane in range(LANES):
            y[chunk * LANES + lane] = keep * y[chunk * LANES + lane] + gain * x[chunk * LANES + lane]


cdef inline void add_scaled(own_row y, const float* x, float gain, Py_ssize_t width) noexcept nogil:
    """y += gain * x"""
    blend(y, 1, x, gain, width)


cdef inline void blend_pair(
    own_row p, float keep_p, own_row q, float keep_q, float gain, Py_ssize_t width
) noexcept nogil:
    """p, q = keep_p * p + gain * q, keep_q * q + gain * p: one SGD step, from the old values."""
    cdef Py_ssize_t chunk, lane
    cdef float old_p, old_q
    for chunk in range(width // LANES):
        for lane in range(LANES):
            old_p = p[chunk * LANES + lane]
            old_q = q[chunk * LANES + lane]
            p[chunk * LANES + lane] = keep_p * old_p + gain * old_q
            q[chunk * LANES + lane] = keep_q * old_q + gain * old_p


cdef inline void prefetch_row(const float* row, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t chunk
    for chunk in range(width // LANES):
        prefetch(row + chunk * LANES)
