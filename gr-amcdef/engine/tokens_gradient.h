// Takes gradients back through what SymbolTokens did last, timing and phase estimates included.
#pragma once

#include "tokens.h"

namespace amcdef {
namespace {

class SymbolTokensGradient
{
    static constexpr size_t SYMBOL = Compact::SYMBOL, PHASES = Compact::PHASES;
    static constexpr size_t TAPS = Compact::TAPS, KEPT = Compact::KEPT;

public:
    explicit SymbolTokensGradient(const SymbolTokens& forward)
        : d_forward(forward),
          d_count(forward.count),
          d_span(forward.d_span),
          d_padded(2 * d_span),
          d_shifted(2 * d_span),
          d_symbols(2 * d_count)
    {
    }

    void clear()
    {
        amcdef::clear(d_padded, 2 * d_span);
        amcdef::clear(d_shifted, 2 * d_span);
        d_phase = Floats{};
    }

    // Takes the gradient of one token's TOKEN_WIDTH values.
    void add(size_t token, const Floats* gradient)
    {
        const Floats* of_sizes = gradient + 2 * (KEPT + 1);
        const Floats i = d_forward.d_symbols[token], q = d_forward.d_symbols[d_count + token];
        const Floats outward = of_sizes[2] / magnitude(i, q);
        const Floats* orientation = d_forward.d_orientation;
        d_phase += 4 * (of_sizes[4] * orientation[0] - of_sizes[3] * orientation[1]);
        for (size_t rail = 0; rail < 2; ++rail, gradient += KEPT + 1) {
            const Floats value = rail ? q : i;
            add_scaled(gradient, 1.f, KEPT, d_shifted + rail * d_span + token * SYMBOL);
            d_symbols[rail * d_count + token] =
                gradient[KEPT] + (value < 0 ? -of_sizes[rail] : of_sizes[rail]) + outward * value;
        }
    }

    // Once every token is added: a row for I, then a row for Q.
    const Floats* of_samples()
    {
        through_turn();
        through_filter(through_interpolation());
        const size_t length = d_forward.d_network.length;
        for (size_t k = 0; k < 2 * length; ++k)
            d_shifted[k] = d_padded[k / length * d_span + KEPT + k % length];
        return d_shifted;
    }

private:
    void through_turn()
    {
        const Floats *symbols = d_forward.d_symbols, *shifted = d_forward.d_shifted;
        const size_t raw = (d_count + 1) * SYMBOL;
        Floats of_phase = d_phase;
        for (size_t k = 0; k < d_count; ++k)
            of_phase += d_symbols[k] * symbols[d_count + k] - d_symbols[d_count + k] * symbols[k];
        for (size_t k = 0; k < raw; ++k)
            of_phase += d_shifted[k] * shifted[d_span + k] - d_shifted[d_span + k] * shifted[k];
        // For upright symbols z, the phase moves by Im(z^3 dz) / |sum of z^4|.
        of_phase /= magnitude(d_forward.d_fourth[0], d_forward.d_fourth[1]);
        for (size_t k = 0; k < d_count; ++k) {
            const Floats i = symbols[k], q = symbols[d_count + k];
            d_symbols[k] += of_phase * q * (3 * i * i - q * q);
            d_symbols[d_count + k] += of_phase * i * (i * i - 3 * q * q);
        }
        turn(-d_forward.d_phase, d_symbols, d_symbols + d_count, d_count);
        turn(-d_forward.d_phase, d_shifted, d_shifted + d_span, raw);
    }

    // Returns the gradient of the symbol centre.
    Floats through_interpolation()
    {
        Floats of_centre{};
        for (size_t lag = 0; lag < PHASES; ++lag) {
            const Floats weight = d_forward.d_weights[lag];
            Floats of_weight{};
            for (size_t row = 0; row < 2 * d_count; ++row)
                of_weight += d_symbols[row] * d_forward.d_filtered[row * PHASES + lag];
            for (size_t rail = 0; rail < 2 * d_span; rail += d_span)
                for (size_t k = rail; k < rail + (d_count + 1) * SYMBOL; ++k) {
                    of_weight += d_shifted[k] * d_forward.d_padded[k + SYMBOL + lag];
                    d_padded[k + SYMBOL + lag] += d_shifted[k] * weight;
                }
            const Floats signed_pull = float(lag) > d_forward.d_centre ? of_weight : -of_weight;
            of_centre += weight > 0 ? signed_pull : Floats{};
        }
        return of_centre;
    }

    void through_filter(Floats of_centre)
    {
        const float* matched = d_forward.d_network.matched.data();
        const float* clock = d_forward.d_network.clock.data();
        const Floats x = d_forward.d_line[0], y = d_forward.d_line[1];
        const Floats of_angle = of_centre * (SYMBOL / (2 * PI)) / (x * x + y * y + 1e-24f);
        for (size_t row = 0; row < 2 * d_count; ++row) {
            Floats* window = d_padded + row / d_count * d_span + row % d_count * SYMBOL;
            Floats of_filtered[PHASES];
            for (size_t phase = 0; phase < PHASES; ++phase) {
                const Floats of_energy = of_angle * (x * clock[PHASES + phase] - y * clock[phase]);
                of_filtered[phase] = d_symbols[row] * d_forward.d_weights[phase] +
                                     2 * of_energy * d_forward.d_filtered[row * PHASES + phase];
            }
            for (size_t tap = 0; tap < TAPS; ++tap)
                for (size_t phase = 0; phase < PHASES; ++phase)
                    window[tap] += of_filtered[phase] * matched[phase * TAPS + tap];
        }
    }

    const SymbolTokens& d_forward;
    const size_t d_count, d_span;
    Buffer<Floats> d_padded, d_shifted, d_symbols; // the gradients of SymbolTokens' buffers
    Floats d_phase{};                              // and of its phase, through the orientation
};

} // namespace
} // namespace amcdef
