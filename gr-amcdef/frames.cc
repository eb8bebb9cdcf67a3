#include "frames.h"

#include "dispatch.h"

#include <algorithm>

namespace amcdef {

AMCDEF_VECTORISED double frame_power(const std::complex<float>* frame, size_t length)
{
    // Separate sums let the compiler vectorise without changing the order of addition.
    constexpr size_t LANES = 16;
    const float* values = reinterpret_cast<const float*>(frame);
    double sums[LANES] = {}, total = 0;
    size_t n = 0;
    for (; n + LANES <= 2 * length; n += LANES)
        for (size_t k = 0; k < LANES; ++k)
            sums[k] += double(values[n + k]) * values[n + k];
    for (; n < 2 * length; ++n)
        total += double(values[n]) * values[n];
    for (double sum : sums)
        total += sum;
    return total / length;
}

AMCDEF_VECTORISED double
to_unit_planes(const std::complex<float>* frame, size_t length, float* planes)
{
    const double power = frame_power(frame, length);
    if (power == 0 || !std::isfinite(power)) {
        std::fill_n(planes, 2 * length, 0.f);
        return power;
    }
    const double scale = 1 / std::sqrt(power);
    const float* values = reinterpret_cast<const float*>(frame);
    for (size_t n = 0; n < length; ++n) {
        planes[n] = float(scale * values[2 * n]);
        planes[length + n] = float(scale * values[2 * n + 1]);
    }
    return power;
}

bool is_constant(const std::complex<float>* frame, size_t length)
{
    return std::all_of(frame, frame + length, [&](auto sample) { return sample == frame[0]; });
}

void to_probabilities(const float* logits, size_t classes, double power, float* probabilities)
{
    if (power == 0 || !std::isfinite(power)) {
        std::fill_n(probabilities, classes, power == 0 ? 0.f : 1.f / classes);
        return;
    }
    const float largest = *std::max_element(logits, logits + classes);
    float total = 0;
    for (size_t k = 0; k < classes; ++k)
        total += probabilities[k] = std::exp(logits[k] - largest);
    for (size_t k = 0; k < classes; ++k)
        probabilities[k] /= total;
}

} // namespace amcdef
