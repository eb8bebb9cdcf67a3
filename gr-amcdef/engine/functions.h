// Elementary functions on lanes, from + - * / alone, so that every processor rounds alike.
#pragma once

#include "lanes.h"

namespace amcdef {
namespace {

constexpr float PI = 3.14159265f;
// Adding this rounds a small float to a whole number, and leaves that in the low bits.
constexpr float ROUNDER = 3 << 22;

inline Floats relu(Floats x) { return larger(Floats{}, x); }
inline Floats absolute(Floats x) { return Floats(Ints(x) & 0x7fffffff); }

inline Floats square_root(Floats x)
{
    for (size_t lane = 0; lane < LANES; ++lane)
        x[lane] = __builtin_sqrtf(x[lane]);
    return x;
}

inline void clear(Floats* values, size_t size)
{
    for (size_t k = 0; k < size; ++k)
        values[k] = Floats{};
}

template <typename Scale>
inline void add_scaled(const Floats* values, Scale scale, size_t size, Floats* sums)
{
    for (size_t k = 0; k < size; ++k)
        sums[k] += values[k] * scale;
}

// Coefficients from the constant term up.
template <typename... Higher>
inline Floats polynomial(Floats x, float constant, Higher... higher)
{
    if constexpr (sizeof...(higher) == 0)
        return (void)x, all(constant);
    else
        return constant + x * polynomial(x, higher...);
}

// Lambert's continued fraction, up to where it reaches 1. The error is under 1e-4.
inline Floats hyperbolic_tangent(Floats x)
{
    x = smaller(all(4.9717f), larger(all(-4.9717f), x));
    const Floats square = x * x;
    return x * polynomial(square, 135135.f, 17325.f, 378.f, 1.f) /
           polynomial(square, 135135.f, 62370.f, 3150.f, 28.f);
}

inline Floats sigmoid(Floats x) { return 0.5f + 0.5f * hyperbolic_tangent(0.5f * x); }

// For x from -80 to 80, within 1e-4 of its value.
inline Floats exponential(Floats x)
{
    const Floats rounded = x * 1.44269504f + ROUNDER;
    const Floats rest = x - (rounded - ROUNDER) * 0.69314718f;
    const Floats power_of_two = Floats((Words(rounded) + 127) << 23);
    return power_of_two * polynomial(rest, 1.f, 1.f, 1.f / 2, 1.f / 6, 1.f / 24);
}

// Both for |x| up to pi / 4.
inline Floats sine(Floats x)
{
    return x * polynomial(x * x, 1.f, -1.f / 6, 1.f / 120, -1.f / 5040);
}
inline Floats cosine(Floats x)
{
    return polynomial(x * x, 1.f, -1.f / 2, 1.f / 24, -1.f / 720, 1.f / 40320);
}

// `angle` of networks/features.py.
inline Floats angle(Floats y, Floats x)
{
    const Floats rise = absolute(y), run = absolute(x) + 1e-12f;
    const Floats ratio = smaller(rise, run) / larger(rise, run);
    // The series converges fast within pi / 8 of 0 or of pi / 4.
    const Ints far = ratio > 0.41421356f;
    const Floats t = far ? (ratio - 1) / (ratio + 1) : ratio;
    Floats turn = t * polynomial(t * t, 1.f, -1.f / 3, .2f, -1.f / 7, 1.f / 9, -1.f / 11, 1.f / 13);
    turn = far ? PI / 4 + turn : turn;
    turn = rise > run ? PI / 2 - turn : turn;
    turn = x < 0 ? PI - turn : turn;
    return y < 0 ? -turn : turn;
}

} // namespace
} // namespace amcdef
