#include "channel.h"

#include "dispatch.h"
#include "gaussian.h"

#include <algorithm>

namespace amcdef {
namespace {

constexpr double TAU = 6.283185307179586;

// Lagrange weights for a point `fraction` past the fourth of eight samples.
std::array<float, TAPS> interpolator(double fraction)
{
    constexpr double scale[TAPS] = { -1. / 5040, 1. / 720, -1. / 240, 1. / 144,
                                     -1. / 144,  1. / 240, -1. / 720, 1. / 5040 };
    double left[TAPS] = { 1 }, right = 1;
    for (int k = 1; k < TAPS; ++k)
        left[k] = left[k - 1] * (fraction + 4 - k);
    std::array<float, TAPS> weights;
    for (int k = TAPS - 1; k >= 0; right *= fraction + 3 - k, --k)
        weights[k] = float(scale[k] * left[k] * right);
    return weights;
}

} // namespace

Channel::Channel(const ChannelSettings& settings,
                 const ChannelStart& start,
                 const Sinusoid* sinusoids,
                 uint64_t seed)
    : noise_amplitude(start.noise_amplitude),
      d_clock(settings.clock),
      d_carrier(settings.carrier),
      d_fading(settings.paths, sinusoids, BLOCK),
      d_taps(d_fading.step()),
      d_next_taps(d_fading.step()),
      d_key(mix64(seed)),
      d_clock_offset(start.clock_offset),
      d_fraction(start.delay),
      d_carrier_offset(start.carrier_offset),
      d_carrier_phase(start.carrier_phase),
      d_input(MEMORY)
{
}

AMCDEF_VECTORISED void Channel::render(const Sample* in, int count, Sample* out)
{
    Span x{};
    for (int n = 0; n < MEMORY + count; ++n) {
        x.re[n] = in[n].real();
        x.im[n] = in[n].imag();
    }

    float turn_re[BLOCK], turn_im[BLOCK];
    turn_re[0] = float(std::cos(d_carrier_phase));
    turn_im[0] = float(std::sin(d_carrier_phase));
    auto turn = std::polar(1.0, TAU * d_carrier_offset);
    for (int known = 1; known < BLOCK; known *= 2, turn *= turn) {
        const float c = float(turn.real()), s = float(turn.imag());
        for (int n = 0; n < known; ++n) {
            turn_re[known + n] = turn_re[n] * c - turn_im[n] * s;
            turn_im[known + n] = turn_re[n] * s + turn_im[n] * c;
        }
    }

    const auto from = interpolator(d_fraction);
    const auto to = interpolator(d_fraction + BLOCK * d_clock_offset);
    Span y = d_shifted;
    for (int n = 0; n < BLOCK; ++n) {
        const float progress = float(n) / BLOCK;
        float re = 0, im = 0;
        for (int k = 0; k < TAPS; ++k) {
            const float weight = from[k] + progress * (to[k] - from[k]);
            re += weight * x.re[n + k];
            im += weight * x.im[n + k];
        }
        y.re[MEMORY + n] = re * turn_re[n] - im * turn_im[n];
        y.im[MEMORY + n] = re * turn_im[n] + im * turn_re[n];
    }
    d_shifted = y;

    float out_re[BLOCK], out_im[BLOCK];
    fill_gaussian(mix64(d_key), BLOCK, out_re, out_im);
    const float amplitude = float(noise_amplitude);
    for (int n = 0; n < BLOCK; ++n) {
        out_re[n] *= amplitude;
        out_im[n] *= amplitude;
    }
    for (int k = 0; k < TAPS; ++k) {
        const Sample tap = d_taps[k], change = d_next_taps[k] - tap;
        for (int n = 0; n < BLOCK; ++n) {
            const float progress = float(n) / BLOCK;
            const float re = tap.real() + progress * change.real();
            const float im = tap.imag() + progress * change.imag();
            out_re[n] += re * y.re[MEMORY + n - k] - im * y.im[MEMORY + n - k];
            out_im[n] += re * y.im[MEMORY + n - k] + im * y.re[MEMORY + n - k];
        }
    }
    for (int n = 0; n < BLOCK; ++n)
        out[n] = { out_re[n], out_im[n] };
}

// Moves every state past the finished block; returns the input samples that it used.
int Channel::next_block()
{
    std::copy_n(d_shifted.re + BLOCK, MEMORY, d_shifted.re);
    std::copy_n(d_shifted.im + BLOCK, MEMORY, d_shifted.im);
    d_taps = d_next_taps;
    d_next_taps = d_fading.step();

    d_fraction += BLOCK * d_clock_offset;
    const double slip = std::floor(d_fraction);
    d_fraction -= slip;
    d_carrier_phase = std::remainder(d_carrier_phase + TAU * BLOCK * d_carrier_offset, TAU);

    float clock_draw, carrier_draw;
    fill_gaussian(mix64(~d_key), 1, &clock_draw, &carrier_draw);
    const auto wander = [](double value, const Walk& walk, float draw) {
        const double spread = std::sqrt(2.0 * BLOCK); // a draw has variance 1/2
        return std::clamp(value + spread * walk.step * draw, -walk.limit, walk.limit);
    };
    d_clock_offset = wander(d_clock_offset, d_clock, clock_draw);
    d_carrier_offset = wander(d_carrier_offset, d_carrier, carrier_draw);
    d_key += 0x9e3779b97f4a7c15ULL;
    d_emitted = 0;
    return BLOCK + int(slip);
}

void Channel::process(const Sample* in, size_t count, std::vector<Sample>& out)
{
    d_input.insert(d_input.end(), in, in + count);
    size_t used = 0;
    // An unfinished block is rendered again when more input comes, so no tail is held back.
    while (d_input.size() - used > size_t(MEMORY + d_emitted)) {
        const int ready = int(std::min<size_t>(d_input.size() - used - MEMORY, BLOCK));
        Sample block[BLOCK];
        render(d_input.data() + used, ready, block);
        out.insert(out.end(), block + d_emitted, block + ready);
        d_emitted = ready;
        if (ready == BLOCK)
            used += next_block();
    }
    d_input.erase(d_input.begin(), d_input.begin() + used);
}

} // namespace amcdef
