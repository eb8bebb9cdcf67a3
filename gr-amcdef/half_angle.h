// The cosine and sine of half an angle. libm's would keep a loop scalar.
#pragma once

#include <cstdint>

namespace amcdef {

struct HalfAngle {
    // A whole turn is 2^32, so that a sum of angles wraps by itself.
    explicit HalfAngle(uint32_t angle)
    {
        const float half = float(int32_t(angle)) * (1.57079633f * 0x1p-31f), h2 = half * half;
        s = half * (1 - h2 * (1.f / 6 - h2 * (1.f / 120 - h2 * (1.f / 5040 - h2 / 362880))));
        c = 1 -
            h2 * (0.5f - h2 * (1.f / 24 - h2 * (1.f / 720 - h2 * (1.f / 40320 - h2 / 3628800))));
    }

    float c, s;
};

} // namespace amcdef
