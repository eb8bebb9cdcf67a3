#include "filters.h"

#include "../dispatch.h"
#include "../half_angle.h"

#include <algorithm>
#include <cstring>
#include <vector>

namespace amcdef {

namespace {

constexpr size_t LANES = 8;
using Lanes = float __attribute__((vector_size(4 * LANES)));
using HalfLanes = float __attribute__((vector_size(2 * LANES)));

// Clang would ignore these attributes on the vector's own type.
struct __attribute__((packed, may_alias)) Unaligned {
    Lanes lanes;
};
const Unaligned& at(const float* values) { return *reinterpret_cast<const Unaligned*>(values); }

float total(const Lanes& lanes)
{
    HalfLanes halves[2];
    std::memcpy(halves, &lanes, sizeof halves);
    const HalfLanes sums = halves[0] + halves[1];
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

uint32_t as_angle(double cycles)
{
    return uint32_t(uint64_t((cycles - std::floor(cycles)) * 0x1p32));
}

// Calls put(n, I, Q) with each sample, turned back by `start + n * step`.
template <typename Put>
void turn_steadily(const Complex* samples, size_t count, uint32_t start, uint32_t step, Put put)
{
    const float* values = reinterpret_cast<const float*>(samples);
    for (size_t n = 0; n < count; ++n, start += step) {
        const auto [c, s] = HalfAngle(start);
        const float cos = c * c - s * s, sin = 2 * s * c, i = values[2 * n], q = values[2 * n + 1];
        put(n, cos * i + sin * q, cos * q - sin * i);
    }
}

// A sinc under a Hann window, sampled at each of several delays.
class Polyphase
{
    // The pulse's zeros on each side, and from one to the next, its delays and stored values.
    static constexpr int ZEROS = 12, DELAYS = 64, FINENESS = 256;

public:
    // No tap is kept that lies more than `most` samples away.
    Polyphase(double cutoff, size_t most)
        : reach(size_t(std::ceil(std::min(ZEROS / (2 * cutoff), double(most)) * 2 / LANES)) *
                LANES / 2),
          delays(size_t(std::ceil(DELAYS * 2 * cutoff))),
          d_taps((delays + 1) * 2 * reach)
    {
        static const std::vector<float> pulse = fine_pulse();
        float* tap = d_taps.data();
        for (size_t delay = 0; delay <= delays; ++delay) {
            const double middle = reach - 1 + double(delay) / delays;
            for (size_t k = 0; k < 2 * reach; ++k) {
                const double place =
                    FINENESS * std::min<double>(std::abs(k - middle) * 2 * cutoff, ZEROS);
                const float* near = &pulse[int(place)];
                *tap++ = float(2 * cutoff * (near[0] + (place - int(place)) * (near[1] - near[0])));
            }
        }
    }

    // For the `reach` samples up to a moment and as many after it. The next delay's follow.
    const float* taps(size_t delay) const { return d_taps.data() + delay * 2 * reach; }

    const size_t reach, delays;

private:
    static std::vector<float> fine_pulse()
    {
        std::vector<float> pulse(ZEROS * FINENESS + 2, 1);
        for (size_t k = 1; k < pulse.size(); ++k) {
            const double x = M_PI * k / FINENESS;
            pulse[k] = float(std::sin(x) / x * (1 + std::cos(x / ZEROS)) / 2);
        }
        return pulse;
    }

    std::vector<float> d_taps;
};

// The input, turned steadily and parted into I and Q, a stretch at a time. Zeros lie outside it.
class MixedStretch
{
public:
    MixedStretch(const Complex* samples, size_t count, uint32_t step, size_t reach)
        : d_samples(samples),
          d_count(count),
          d_step(step),
          d_reach(reach),
          d_places(std::min(count, std::max<size_t>(2048, 8 * reach))),
          d_planes(2 * (d_places + 2 * reach))
    {
    }

    // I and Q of the `reach` samples up to `place`, and as many after. Places must not go back.
    std::pair<const float*, const float*> around(size_t place)
    {
        float *const i = d_planes.data(), *const q = i + d_planes.size() / 2;
        if (place >= d_end) {
            d_end = place + d_places;
            const size_t zeros = d_reach - 1 - std::min(place, d_reach - 1);
            const size_t first = place + zeros + 1 - d_reach,
                         last = std::min(d_end + d_reach, d_count);
            std::fill(d_planes.begin(), d_planes.end(), 0.f);
            const auto put = [=](size_t n, float re, float im) {
                i[zeros + n] = re, q[zeros + n] = im;
            };
            turn_steadily(d_samples + first, last - first, uint32_t(first) * d_step, d_step, put);
        }
        const size_t offset = place + d_places - d_end;
        return { i + offset, q + offset };
    }

private:
    const Complex* const d_samples;
    const size_t d_count;
    const uint32_t d_step;
    const size_t d_reach, d_places;
    std::vector<float> d_planes;
    size_t d_end = 0;
};

} // namespace

AMCDEF_VECTORISED void squared_magnitudes(const Complex* samples, size_t count, float* powers)
{
    const float* values = reinterpret_cast<const float*>(samples);
    for (size_t n = 0; n < count; ++n)
        powers[n] = values[2 * n] * values[2 * n] + values[2 * n + 1] * values[2 * n + 1];
}

AMCDEF_VECTORISED void turn(Complex* samples, size_t count, const double* offsets, size_t stretches)
{
    constexpr size_t STEADY = 64; // samples at one frequency
    uint32_t angle = 0;
    for (size_t first = 0; first < count; first += STEADY) {
        const double middle = (first + STEADY / 2.) / count * stretches - 0.5;
        const double place = std::clamp(middle, 0., stretches - 1.);
        const size_t before = size_t(place), after = std::min(before + 1, stretches - 1);
        const double slope = offsets[after] - offsets[before];
        const uint32_t step = as_angle(offsets[before] + (place - before) * slope);
        const size_t some = std::min(STEADY, count - first);
        float values[2 * STEADY];
        const auto put = [&](size_t n, float i, float q) {
            values[2 * n] = i, values[2 * n + 1] = q;
        };
        turn_steadily(samples + first, some, angle, step, put);
        std::copy_n(values, 2 * some, reinterpret_cast<float*>(samples + first));
        angle += uint32_t(STEADY) * step;
    }
}

AMCDEF_VECTORISED void
correlate(const Complex* samples, size_t count, const float* taps, size_t length, Complex* out)
{
    constexpr size_t SIDE_BY_SIDE = 6;
    const float* values = reinterpret_cast<const float*>(samples);
    float* results = reinterpret_cast<float*>(out);
    const size_t wanted = 2 * (count - length + 1);
    size_t n = 0;
    for (; n + SIDE_BY_SIDE * LANES <= wanted; n += SIDE_BY_SIDE * LANES) {
        Lanes sums[SIDE_BY_SIDE] = {};
        for (size_t tap = 0; tap < length; ++tap)
            for (size_t k = 0; k < SIDE_BY_SIDE; ++k)
                sums[k] += taps[tap] * at(values + n + 2 * tap + k * LANES).lanes;
        for (size_t k = 0; k < SIDE_BY_SIDE; ++k)
            reinterpret_cast<Unaligned*>(results + n + k * LANES)->lanes = sums[k];
    }
    for (; n < wanted; ++n) {
        results[n] = 0;
        for (size_t tap = 0; tap < length; ++tap)
            results[n] += taps[tap] * values[n + 2 * tap];
    }
}

AMCDEF_VECTORISED void
resample(const Complex* samples, size_t count, Band band, double rate, size_t wanted, Complex* out)
{
    // Past half of either rate lie only images, and those would beat like a symbol clock.
    const double cutoff = std::min(band.cutoff, rate / 2);
    const double low = std::max(band.center - cutoff, -0.5),
                 high = std::min(band.center + cutoff, 0.5);
    const double middle = (low + high) / 2;
    const Polyphase filter(std::max((high - low) / 2, 1e-12), count + 1);
    const size_t length = 2 * filter.reach;
    MixedStretch mixed(samples, count, as_angle(middle), filter.reach);
    // Time is in 2^-32 of an input sample. It rounds down, so it never passes the last one.
    const uint64_t step = uint64_t(std::min(1 / rate, double(count)) * 0x1p32);
    uint64_t time = 0;
    for (size_t n = 0; n < wanted; ++n, time += step) {
        const auto [i, q] = mixed.around(time >> 32);
        const uint64_t delay = uint32_t(time) * uint64_t(filter.delays);
        const float* taps = filter.taps(delay >> 32);
        // The nearest delay alone would leave spurs at -55 dB, which can pass for a clock.
        const float further = float(uint32_t(delay)) * 0x1p-32f;
        Lanes re{}, im{};
        for (size_t k = 0; k < length; k += LANES) {
            const Lanes early = at(taps + k).lanes, late = at(taps + length + k).lanes;
            const Lanes exact = early + further * (late - early);
            re += exact * at(i + k).lanes;
            im += exact * at(q + k).lanes;
        }
        out[n] = { total(re), total(im) };
    }
    if (const double rest = (band.center - middle) / rate; wanted && std::abs(rest) > 1e-12)
        turn(out, wanted, &rest, 1);
}

} // namespace amcdef
