// Counter-based Gaussian noise: a value depends only on its key and index, never on
// how the stream was chunked. libm's log would keep the loop scalar.
#pragma once

#include "half_angle.h"

#include <cmath>
#include <cstdint>
#include <cstring>

namespace amcdef {

inline uint64_t mix64(uint64_t x)
{
    x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9ULL;
    x = (x ^ (x >> 27)) * 0x94d049bb133111ebULL;
    return x ^ (x >> 31);
}

inline uint32_t mix32(uint32_t x)
{
    x = (x ^ (x >> 16)) * 0x7feb352dU;
    x = (x ^ (x >> 15)) * 0x846ca68bU;
    return x ^ (x >> 16);
}

// For x in (0, 1]: the exponent, plus the atanh series of the mantissa.
inline float minus_log(float x)
{
    int32_t bits;
    std::memcpy(&bits, &x, sizeof bits);
    const int32_t exponent = (bits - 0x3f3504f3) >> 23;
    bits -= exponent * (1 << 23);
    float mantissa;
    std::memcpy(&mantissa, &bits, sizeof bits);
    const float s = (mantissa - 1) / (mantissa + 1), s2 = s * s;
    const float series = 2 * s * (1 + s2 * (1.f / 3 + s2 * (1.f / 5 + s2 * (1.f / 7))));
    return std::fabs(0.69314718f * exponent + series);
}

// Box-Muller: `count` circular Gaussian values of unit power.
inline void fill_gaussian(uint64_t key, int count, float* __restrict re, float* __restrict im)
{
    const uint32_t low = uint32_t(key), high = uint32_t(key >> 32);
    for (int n = 0; n < count; ++n) {
        const uint32_t first = mix32(mix32(low + uint32_t(n)) ^ high);
        const uint32_t second = mix32(first + low);
        const float radius = std::sqrt(minus_log((float(int32_t(first >> 1)) + 1) * 0x1p-31f));
        const auto [c, s] = HalfAngle(second);
        re[n] = radius * (c * c - s * s);
        im[n] = radius * 2 * s * c;
    }
}

} // namespace amcdef
