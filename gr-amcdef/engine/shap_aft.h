// SHAP-AFT's networks, on LANES frames at a time.
#pragma once

#include "attention.h"

namespace amcdef {
namespace {

class ShapAftPass
{
    static constexpr size_t TAPS = ShapAft::TAPS, UNITS = ShapAft::UNITS;

public:
    struct Step {
        Floats inputs[UNITS], gates[4 * UNITS], cell[UNITS]; // Torch's order: in, forget, cell, out
    };

    // With `keep`, every Step stays for a gradient. Otherwise they share one place.
    explicit ShapAftPass(const ShapAft& network, bool keep = false)
        : steps(network.length - TAPS + 1),
          summary(network.dense.outputs),
          d_network(network),
          d_stride(keep),
          d_int8(UNITS),
          d_attention(network.options.attention ? steps : 0),
          d_steps(keep ? steps : 1),
          d_features(2 * network.length),
          d_logits(network.head.outputs)
    {
    }

    // The logits of the first LANES of `frames` frames.
    const Floats* operator()(const float* planes, size_t frames)
    {
        const ShapAft& network = d_network;
        to_lanes(planes, frames, 2 * network.length, 2 * network.length, d_features);
        if (!network.options.takes_features)
            to_amplitude_and_phase();
        Floats state[UNITS] = {}, total[UNITS] = {};
        for (size_t step = 0; step < steps; ++step) {
            advance(step, state);
            if (network.options.attention)
                d_attention.store(step, state);
            else
                add_scaled(state, 1.f, UNITS, total);
        }
        if (network.options.attention)
            d_attention.add_to(total);
        apply(network.dense, total, relu_into(summary));
        apply(network.head, summary, into(d_logits));
        return d_logits;
    }

    Step& kept(size_t step) const { return d_steps[step * d_stride]; }

    const size_t steps;
    Buffer<Floats> summary; // the head's input

private:
    void to_amplitude_and_phase()
    {
        const size_t length = d_network.length;
        for (size_t k = 0; k < length; ++k) {
            const Floats i = d_features[k], q = d_features[length + k];
            d_features[k] = square_root((i * i + q * q) / float(length) + 1e-14f);
            d_features[length + k] = angle(q, i) / PI;
        }
    }

    void advance(size_t step, Floats* state)
    {
        Step& now = kept(step);
        Floats window[2 * TAPS], *const gates = now.gates;
        for (size_t k = 0; k < 2 * TAPS; ++k)
            window[k] = d_features[k / TAPS * d_network.length + step + k % TAPS];
        apply(d_network.convolution, window, relu_into(now.inputs));
        const ShapAft::Lstm& lstm = d_network.roundings[step % d_network.roundings.size()];
        d_int8(lstm.input, now.inputs, into(gates));
        d_int8(lstm.recurrent, state, added_to(gates));
        for (size_t k = 0; k < UNITS; ++k) {
            const Floats in = gates[k] = sigmoid(gates[k]);
            const Floats forget = gates[UNITS + k] = sigmoid(gates[UNITS + k]);
            const Floats fresh = gates[2 * UNITS + k] = hyperbolic_tangent(gates[2 * UNITS + k]);
            now.cell[k] = forget * (step ? kept(step - 1).cell[k] : Floats{}) + in * fresh;
        }
        for (size_t k = 0; k < UNITS; ++k) {
            const Floats out = gates[3 * UNITS + k] = sigmoid(gates[3 * UNITS + k]);
            state[k] = out * hyperbolic_tangent(now.cell[k]);
        }
    }

    const ShapAft& d_network;
    const size_t d_stride;
    Int8Dense d_int8;
    Attention d_attention;
    Buffer<Step> d_steps;
    Buffer<Floats> d_features, d_logits;
};

} // namespace
} // namespace amcdef
