// Gradients of the networks' inputs, for attacks and Shapley values. Rounding counts as exact.
// Each call gives the gradient of sum(upstream * logits) for the first LANES of `frames` frames.
#pragma once

#include "compact.h"
#include "shap_aft.h"
#include "tokens_gradient.h"

namespace amcdef {
namespace {

// Back through a ReLU that gave `rectified`.
inline auto masked_into(const Floats* rectified, Floats* out)
{
    return [=](size_t k, Floats value) { out[k] = rectified[k] > 0 ? value : Floats{}; };
}

class CompactGradientPass
{
public:
    explicit CompactGradientPass(const CompactGradient& back)
        : d_back(back),
          d_forward(back.forward, true),
          d_symbols(d_forward.symbols),
          d_int8(d_forward.widest),
          d_tokens(d_forward.symbols.count * d_forward.width),
          d_hidden(d_forward.widest),
          d_mean(d_forward.widest)
    {
    }

    const Floats* operator()(const float* planes, size_t frames, const Floats* upstream)
    {
        const size_t count = d_forward.symbols.count, stages = d_back.blocks.size() + 1;
        d_forward(planes, frames);
        apply(d_back.head, upstream, masked_into(d_forward.summary, d_hidden));
        apply(d_back.dense, d_hidden, into(d_mean));
        for (size_t index = 0; index < count; ++index) {
            const auto mask = masked_into(d_forward.hidden(stages, index), d_hidden);
            for (size_t k = 0; k < d_back.dense.outputs; ++k)
                mask(k, d_mean[k] * (1.f / count));
            d_int8(d_back.last, d_hidden, into(token(index)));
        }
        for (size_t stage = stages - 1; stage > 0; --stage)
            through_block(stage);
        d_symbols.clear();
        for (size_t index = 0; index < count; ++index) {
            d_int8(d_back.embed, token(index), masked_into(d_forward.hidden(0, index), d_hidden));
            d_int8(d_back.expand, d_hidden, into(d_mean));
            d_symbols.add(index, d_mean);
        }
        return d_symbols.of_samples();
    }

private:
    Floats* token(size_t index) const { return d_tokens + index * d_forward.width; }

    void through_block(size_t stage)
    {
        const CompactGradient::Block& block = d_back.blocks[stage - 1];
        const size_t count = d_forward.symbols.count;
        clear(d_mean, block.out.outputs);
        for (size_t index = 0; index < count; ++index) {
            d_int8(block.out, token(index), masked_into(d_forward.hidden(stage, index), d_hidden));
            add_scaled(d_hidden, 1.f / count, block.out.outputs, d_mean);
            d_int8(block.own, d_hidden, added_to(token(index)));
        }
        apply(block.context, d_mean, into(d_hidden));
        for (size_t index = 0; index < count; ++index)
            add_scaled(d_hidden, 1.f, d_forward.width, token(index));
    }

    const CompactGradient& d_back;
    CompactPass d_forward;
    SymbolTokensGradient d_symbols;
    Int8Dense d_int8;
    Buffer<Floats> d_tokens, d_hidden, d_mean;
};

class ShapAftGradientPass
{
    static constexpr size_t TAPS = ShapAft::TAPS, UNITS = ShapAft::UNITS;

public:
    explicit ShapAftGradientPass(const ShapAftGradient& back)
        : d_back(back),
          d_forward(back.forward, true),
          d_int8(4 * UNITS),
          d_hidden(back.head.outputs),
          d_features(2 * back.forward.length)
    {
    }

    const Floats* operator()(const float* features, size_t frames, const Floats* upstream)
    {
        const size_t length = d_back.forward.length;
        Floats total[UNITS], cell[UNITS] = {}, gates[4 * UNITS];
        Floats state_and_inputs[2 * UNITS] = {}, *const inputs = state_and_inputs + UNITS;
        d_forward(features, frames);
        apply(d_back.head, upstream, masked_into(d_forward.summary, d_hidden));
        apply(d_back.dense, d_hidden, into(total));
        clear(d_features, 2 * length);
        for (size_t step = d_forward.steps; step-- > 0;) {
            const ShapAftPass::Step& kept = d_forward.kept(step);
            for (size_t k = 0; k < UNITS; ++k) {
                const Floats in = kept.gates[k], forget = kept.gates[UNITS + k];
                const Floats fresh = kept.gates[2 * UNITS + k], out = kept.gates[3 * UNITS + k];
                const Floats before = step ? d_forward.kept(step - 1).cell[k] : Floats{};
                const Floats shown = hyperbolic_tangent(kept.cell[k]);
                const Floats of_state = total[k] + state_and_inputs[k];
                const Floats of_cell = cell[k] + of_state * out * (1 - shown * shown);
                gates[k] = of_cell * fresh * in * (1 - in);
                gates[UNITS + k] = of_cell * before * forget * (1 - forget);
                gates[2 * UNITS + k] = of_cell * in * (1 - fresh * fresh);
                gates[3 * UNITS + k] = of_state * shown * out * (1 - out);
                cell[k] = of_cell * forget;
            }
            d_int8(d_back.lstm, gates, into(state_and_inputs));
            for (size_t k = 0; k < UNITS; ++k)
                masked_into(kept.inputs, inputs)(k, inputs[k]);
            apply(d_back.convolution, inputs, [&](size_t k, Floats value) {
                d_features[k / TAPS * length + step + k % TAPS] += value;
            });
        }
        return d_features;
    }

private:
    const ShapAftGradient& d_back;
    ShapAftPass d_forward;
    Int8Dense d_int8;
    Buffer<Floats> d_hidden, d_features;
};

} // namespace
} // namespace amcdef
