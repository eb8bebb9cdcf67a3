// SymbolTokens of networks/synchronise.py.
#pragma once

#include "functions.h"
#include "networks.h"

namespace amcdef {
namespace {

inline Floats magnitude(Floats i, Floats q) { return square_root(i * i + q * q + 1e-6f); }

// Clockwise, by up to pi / 4.
inline void turn(Floats phase, Floats* i, Floats* q, size_t size)
{
    const Floats cos = cosine(phase), sin = sine(phase);
    for (size_t k = 0; k < size; ++k) {
        const Floats turned = cos * i[k] + sin * q[k];
        q[k] = cos * q[k] - sin * i[k];
        i[k] = turned;
    }
}

class SymbolTokens
{
    static constexpr size_t SYMBOL = Compact::SYMBOL, PHASES = Compact::PHASES;
    static constexpr size_t TAPS = Compact::TAPS, KEPT = Compact::KEPT;

public:
    explicit SymbolTokens(const Compact& network)
        : count((network.length + SYMBOL - 1) / SYMBOL),
          d_network(network),
          d_span(count * SYMBOL + TAPS - SYMBOL),
          d_padded(2 * d_span),
          d_filtered(2 * count * PHASES),
          d_shifted(2 * d_span),
          d_symbols(2 * count)
    {
    }

    // Takes the first LANES of `frames` frames.
    void synchronise(const float* planes, size_t frames)
    {
        const size_t length = d_network.length;
        for (size_t rail = 0; rail < 2; ++rail)
            to_lanes(planes + rail * length, frames, 2 * length, length, padded(rail) + KEPT);
        find_symbol_centre();
        interpolate();
        turn_upright();
    }

    // Writes TOKEN_WIDTH values.
    void write(size_t token, Floats* out) const
    {
        const Floats i = d_symbols[token], q = d_symbols[count + token];
        for (size_t rail = 0; rail < 2; ++rail) {
            for (size_t k = 0; k < KEPT; ++k)
                *out++ = d_shifted[rail * d_span + token * SYMBOL + k];
            *out++ = rail ? q : i;
        }
        out[0] = absolute(i);
        out[1] = absolute(q);
        out[2] = magnitude(i, q);
        out[3] = d_orientation[0], out[4] = d_orientation[1];
    }

    const size_t count;

private:
    Floats* padded(size_t rail) const { return d_padded + rail * d_span; }

    // Runs the matched filter at every phase, and finds the envelope's line at the symbol rate.
    void find_symbol_centre()
    {
        const float *matched = d_network.matched.data(), *clock = d_network.clock.data();
        Floats energy[PHASES] = {};
        for (size_t row = 0; row < 2 * count; ++row) {
            const Floats* window = padded(row / count) + row % count * SYMBOL;
            Floats sums[PHASES] = {};
            for (size_t tap = 0; tap < TAPS; ++tap) {
                AMCDEF_UNROLLED
                for (size_t phase = 0; phase < PHASES; ++phase)
                    sums[phase] += window[tap] * matched[phase * TAPS + tap];
            }
            AMCDEF_UNROLLED
            for (size_t phase = 0; phase < PHASES; ++phase) {
                d_filtered[row * PHASES + phase] = sums[phase];
                energy[phase] += sums[phase] * sums[phase];
            }
        }
        clear(d_line, 2);
        for (size_t k = 0; k < 2 * PHASES; ++k)
            d_line[k / PHASES] += energy[k % PHASES] * clock[k];
        d_centre = (angle(d_line[1], d_line[0]) / PI + 1) * (SYMBOL / 2.f);
    }

    void interpolate()
    {
        for (size_t lag = 0; lag < PHASES; ++lag)
            d_weights[lag] = relu(1 - absolute(float(lag) - d_centre));
        const auto at_centre = [&](const Floats* values) {
            Floats sum{};
            for (size_t lag = 0; lag < PHASES; ++lag)
                sum += values[lag] * d_weights[lag];
            return sum;
        };
        for (size_t row = 0; row < 2 * count; ++row)
            d_symbols[row] = at_centre(d_filtered + row * PHASES);
        for (size_t rail = 0; rail < 2; ++rail)
            for (size_t k = 0; k < (count + 1) * SYMBOL; ++k)
                d_shifted[rail * d_span + k] = at_centre(padded(rail) + SYMBOL + k);
    }

    // The fourth power removes the data from every square constellation.
    void turn_upright()
    {
        Floats fourth_real{}, fourth_imaginary{};
        for (size_t token = 0; token < count; ++token) {
            const Floats i = d_symbols[token], q = d_symbols[count + token];
            const Floats real = i * i - q * q, imaginary = 2 * i * q;
            fourth_real += real * real - imaginary * imaginary;
            fourth_imaginary += 2 * real * imaginary;
        }
        d_fourth[0] = fourth_real, d_fourth[1] = fourth_imaginary;
        for (size_t k = 0; k < 2; ++k)
            d_orientation[k] = d_fourth[k] / magnitude(fourth_real, fourth_imaginary);
        d_phase = angle(fourth_imaginary, fourth_real) / 4;
        turn(d_phase, d_symbols, d_symbols + count, count);
        turn(d_phase, d_shifted, d_shifted + d_span, (count + 1) * SYMBOL);
    }

    friend class SymbolTokensGradient;

    const Compact& d_network;
    const size_t d_span;
    Buffer<Floats> d_padded, d_filtered, d_shifted, d_symbols; // each I, then Q
    Floats d_line[2], d_centre, d_weights[PHASES], d_fourth[2], d_orientation[2], d_phase;
};

} // namespace
} // namespace amcdef
