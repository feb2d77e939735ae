# 64 bytes of text as the bits of one word, the first byte in the lowest bit.

from libc.stdint cimport uint8_t, uint64_t

cdef extern from *:
    """
    #include <stdint.h>
    #include <string.h>
    #if defined(_MSC_VER)
      #include <intrin.h>
      static int lowest_bit(uint64_t bits) { unsigned long n; _BitScanForward64(&n, bits); return n; }
      #define count_bits __popcnt64
    #else
      #define lowest_bit __builtin_ctzll
      #define count_bits __builtin_popcountll
    #endif
    #if defined(__SSE2__) || defined(_M_X64)
      #include <emmintrin.h>
      static inline uint64_t places_of(uint8_t byte, const uint8_t* text) {
        uint64_t bits = 0;
        for (int n = 0; n < 64; n += 16) {
          __m128i same = _mm_cmpeq_epi8(_mm_loadu_si128((const __m128i*)(text + n)), _mm_set1_epi8(byte));
          bits |= (uint64_t)_mm_movemask_epi8(same) << n;
        }
        return bits;
      }
    #else
      static inline uint64_t places_of(uint8_t byte, const uint8_t* text) {
        uint8_t same[64];
        uint64_t bits = 0, word;
        for (int n = 0; n < 64; n++) same[n] = text[n] == byte;
        for (int n = 0; n < 64; n += 8) {
          memcpy(&word, same + n, 8);
          bits |= (word * 0x0102040810204080ULL) >> 56 << n;
        }
        return bits;
      }
    #endif
    """
    int lowest_bit(uint64_t bits) noexcept nogil
    int count_bits(uint64_t bits) noexcept nogil
    uint64_t places_of(uint8_t byte, const uint8_t* text) noexcept nogil


cdef inline uint64_t running_parity(uint64_t bits) noexcept nogil:
    """Sets each bit that has an odd number of set bits at or below it."""
    cdef int n
    for n in range(6):
        bits ^= bits << (1 << n)
    return bits
