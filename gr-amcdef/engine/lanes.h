// Vectors with one frame in each lane, and all that differs between instruction sets.
//
// No operation crosses lanes, so a frame's result depends neither on its neighbours nor on the
// vector's width. Everything has internal linkage: the linker must not swap one build for another.
#pragma once

#include "layer.h"

#if defined(AMCDEF_FOR_avx512_vnni) || defined(AMCDEF_FOR_avx2)
#include <immintrin.h>
#elif defined(AMCDEF_FOR_neon_dot)
#include <arm_neon.h>
#endif

#define AMCDEF_UNROLLED _Pragma("GCC unroll 16")

namespace amcdef {
namespace {

// Inputs, from 0 to 255, are packed less INPUT_OFFSET, for instructions that need signed bytes.
#if defined(AMCDEF_FOR_avx512_vnni)
constexpr size_t LANES = 16, GROUP = 4, BLOCK = 16, INPUT_OFFSET = 0;
#elif defined(AMCDEF_FOR_avx2)
constexpr size_t LANES = 8, GROUP = 2, BLOCK = 8, INPUT_OFFSET = 0;
#elif defined(AMCDEF_FOR_neon_dot)
constexpr size_t LANES = 4, GROUP = 4, BLOCK = 16, INPUT_OFFSET = 128;
#else
constexpr size_t LANES = 4, GROUP = 1, BLOCK = 8, INPUT_OFFSET = 0;
#endif

using Floats = float __attribute__((vector_size(4 * LANES)));
using Ints = int32_t __attribute__((vector_size(4 * LANES)));
using Words = uint32_t __attribute__((vector_size(4 * LANES)));

// `sums` plus, exactly, the products of the GROUP inputs and signed weights in each lane's word.
// Inputs that came from NaN hold any bits, so the sum is unsigned, which may wrap.
inline Ints dot(Ints sums, Ints inputs, Ints weights)
{
#if defined(AMCDEF_FOR_avx512_vnni)
    return Ints(_mm512_dpbusd_epi32(__m512i(sums), __m512i(inputs), __m512i(weights)));
#elif defined(AMCDEF_FOR_avx2)
    // In 16-bit fields: AVX2's product of bytes saturates.
    return Ints(Words(sums) + Words(_mm256_madd_epi16(__m256i(inputs), __m256i(weights))));
#elif defined(AMCDEF_FOR_neon_dot)
    return Ints(vdotq_s32(int32x4_t(sums), int8x16_t(inputs), int8x16_t(weights)));
#else
    return Ints(Words(sums) + Words(inputs) * Words(weights));
#endif
}

inline Floats all(float value) { return value - Floats{}; }
inline Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }

// These return `b` if either is NaN, as x86's instructions do.
#if defined(AMCDEF_FOR_avx512_vnni)
inline Floats larger(Floats a, Floats b) { return _mm512_maskz_max_ps(0xffff, a, b); }
inline Floats smaller(Floats a, Floats b) { return _mm512_maskz_min_ps(0xffff, a, b); }
#elif defined(AMCDEF_FOR_avx2)
inline Floats larger(Floats a, Floats b) { return _mm256_max_ps(a, b); }
inline Floats smaller(Floats a, Floats b) { return _mm256_min_ps(a, b); }
#else
inline Floats larger(Floats a, Floats b) { return a > b ? a : b; }
inline Floats smaller(Floats a, Floats b) { return a < b ? a : b; }
#endif

// Zeroed working memory.
template <typename Vector>
class Buffer
{
public:
    explicit Buffer(size_t size) : d_values(new Vector[size]()) {}
    Buffer(const Buffer&) = delete;
    ~Buffer() { delete[] d_values; }
    operator Vector*() const { return d_values; }

private:
    Vector* d_values;
};

// From up to LANES rows, `stride` apart, to one in each lane. Spare lanes repeat the last row.
inline void to_lanes(const float* rows, size_t count, size_t stride, size_t size, Floats* lanes)
{
    for (size_t lane = 0; lane < LANES; ++lane) {
        const float* row = rows + (lane < count ? lane : count - 1) * stride;
        for (size_t k = 0; k < size; ++k)
            lanes[k][lane] = row[k];
    }
}

inline void from_lanes(const Floats* lanes, size_t count, size_t stride, size_t size, float* rows)
{
    for (size_t lane = 0; lane < LANES && lane < count; ++lane)
        for (size_t k = 0; k < size; ++k)
            rows[lane * stride + k] = lanes[k][lane];
}

} // namespace
} // namespace amcdef
