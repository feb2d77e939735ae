# Arithmetic on padded rows, in the compiler's own vector type. In a kernel with this many short loops,
# GCC unrolls those of vector.pxd into scalar code before it can vectorise them.

cdef extern from *:
    """
    #if defined(__GNUC__)
      typedef float fm_pack __attribute__((vector_size(32), aligned(4)));
      typedef float fm_half __attribute__((vector_size(16), aligned(4)));
      static inline float fm_across(const fm_pack* p) {
        fm_half four = {(*p)[0], (*p)[1], (*p)[2], (*p)[3]};
        four += (fm_half){(*p)[4], (*p)[5], (*p)[6], (*p)[7]};
        four += (fm_half){four[2], four[3], four[2], four[3]};
        return four[0] + four[1];
      }
    #else
      typedef float fm_pack;
      #define fm_across(p) (*(p))
    #endif
    #define FM_PACK ((Py_ssize_t)(sizeof(fm_pack) / sizeof(float)))
    #define FM_ZEROS ((fm_pack){0})
    """
    # PACK floats that add and multiply lane by lane. A row's width is a multiple of 2 × PACK.
    ctypedef float pack "fm_pack"
    const Py_ssize_t PACK "FM_PACK"
    const pack ZEROS "FM_ZEROS"
    float across "fm_across"(const pack* lanes) noexcept nogil


cdef inline void clear(float* y, Py_ssize_t width) noexcept nogil:
    cdef Py_ssize_t n
    for n in range(width // PACK):
        (<pack*>y)[n] = ZEROS


cdef inline void assign(float* y, const float* x, float gain, Py_ssize_t width) noexcept nogil:
    """y = gain * x"""
    cdef Py_ssize_t n
    for n in range(width // PACK):
        (<pack*>y)[n] = gain * (<const pack*>x)[n]


cdef inline void mix(float* y, float keep, const float* x, float gain, Py_ssize_t width) noexcept nogil:
    """y = keep * y + gain * x"""
    cdef Py_ssize_t n
    for n in range(width // PACK):
        (<pack*>y)[n] = keep * (<pack*>y)[n] + gain * (<const pack*>x)[n]


cdef inline void add(float* y, const float* x, float gain, Py_ssize_t width) noexcept nogil:
    """y += gain * x"""
    mix(y, 1, x, gain, width)


cdef inline void add_product(
    float* y, const float* a, const float* b, float gain, Py_ssize_t width
) noexcept nogil:
    """y += gain * a * b"""
    cdef Py_ssize_t n
    for n in range(width // PACK):
        (<pack*>y)[n] += gain * (<const pack*>a)[n] * (<const pack*>b)[n]


cdef inline float inner(const float* a, const float* b, Py_ssize_t width) noexcept nogil:
    if not width:
        return 0
    cdef Py_ssize_t n
    cdef pack lanes = (<const pack*>a)[0] * (<const pack*>b)[0]
    for n in range(1, width // PACK):
        lanes += (<const pack*>a)[n] * (<const pack*>b)[n]
    return across(&lanes)
