// The compact network, on LANES frames at a time.
#pragma once

#include "dense.h"
#include "tokens.h"

namespace amcdef {
namespace {

class CompactPass
{
public:
    // With `keep`, every ReLU's output stays for a gradient. Otherwise they share one place.
    explicit CompactPass(const Compact& network, bool keep = false)
        : symbols(network),
          width(network.embed.outputs),
          widest(network.widest),
          summary(widest),
          d_network(network),
          d_stride(keep ? widest : 0),
          d_int8(widest),
          d_hidden(widest + (network.blocks.size() + 2) * symbols.count * d_stride),
          d_tokens(symbols.count * width),
          d_mean(width),
          d_difference(width),
          d_context(widest),
          d_pooled(widest)
    {
    }

    // The logits of the first LANES of `frames` frames.
    const Floats* operator()(const float* planes, size_t frames)
    {
        const Compact& network = d_network;
        symbols.synchronise(planes, frames);
        for (size_t index = 0; index < symbols.count; ++index) {
            Floats features[Compact::TOKEN_WIDTH];
            symbols.write(index, features);
            apply(network.expand, features, relu_into(hidden(0, index)));
            d_int8(network.embed, hidden(0, index), into(d_tokens + index * width));
        }
        size_t stage = 0;
        for (const Compact::Block& block : network.blocks)
            each_token(block.own, ++stage, [&](const Floats* rectified, Floats* token) {
                d_int8(block.out, rectified, added_to(token));
            });
        clear(d_pooled, widest);
        each_token(network.last, ++stage, [&](const Floats* rectified, Floats*) {
            add_scaled(rectified, 1.f / symbols.count, network.dense.inputs, d_pooled);
        });
        apply(network.dense, d_pooled, relu_into(summary));
        apply(network.head, summary, into(d_pooled));
        return d_pooled;
    }

    // Stage 0 is the embedding, then come the blocks, then the last layer on tokens.
    Floats* hidden(size_t stage, size_t token) const
    {
        return d_hidden + (stage * symbols.count + token) * d_stride;
    }

    SymbolTokens symbols;
    const size_t width, widest;
    Buffer<Floats> summary; // the head's input

private:
    // Calls then(the layer's rectified output, token) for each token.
    template <typename Then>
    void each_token(const Compact::Centred& layer, size_t stage, Then then)
    {
        Floats *const mean = d_mean, *const difference = d_difference, *const context = d_context;
        clear(mean, width);
        for (size_t index = 0; index < symbols.count; ++index)
            add_scaled(d_tokens + index * width, 1.f / symbols.count, width, mean);
        apply(layer.mean, mean, into(context));
        for (size_t index = 0; index < symbols.count; ++index) {
            Floats *const token = d_tokens + index * width, *const out = hidden(stage, index);
            for (size_t k = 0; k < width; ++k)
                difference[k] = token[k] - mean[k];
            d_int8(layer.difference, difference, [=](size_t k, Floats value) {
                out[k] = relu(value + context[k]);
            });
            then(out, token);
        }
    }

    const Compact& d_network;
    const size_t d_stride;
    Int8Dense d_int8;
    Buffer<Floats> d_hidden, d_tokens, d_mean, d_difference, d_context, d_pooled;
};

} // namespace
} // namespace amcdef
