// The dense layer, in float and in int8. Each calls finish(output's index, its value).
#pragma once

#include "functions.h"

namespace amcdef {
namespace {

inline auto into(Floats* out)
{
    return [out](size_t k, Floats value) { out[k] = value; };
}
inline auto relu_into(Floats* out)
{
    return [out](size_t k, Floats value) { out[k] = relu(value); };
}
inline auto added_to(Floats* out)
{
    return [out](size_t k, Floats value) { out[k] += value; };
}

template <typename Finish>
inline void apply(const FloatLayer& layer, const Floats* inputs, Finish finish)
{
    const float *weight = layer.matrix.data(), *bias = layer.bias.data();
    for (size_t first = 0; first < layer.outputs; first += BLOCK) {
        Floats sums[BLOCK];
        AMCDEF_UNROLLED
        for (size_t k = 0; k < BLOCK; ++k)
            sums[k] = all(bias[first + k]);
        for (size_t input = 0; input < layer.inputs; ++input, weight += BLOCK) {
            AMCDEF_UNROLLED
            for (size_t k = 0; k < BLOCK; ++k)
                sums[k] += inputs[input] * weight[k];
        }
        AMCDEF_UNROLLED
        for (size_t k = 0; k < BLOCK; ++k)
            finish(first + k, sums[k]);
    }
}

// Rounds `size` values, each less `offset`, to the fields of words.
template <typename Values>
inline void pack(Values value, size_t size, size_t offset, Ints* words)
{
    constexpr size_t BITS = 32 / GROUP;
    for (size_t word = 0; word < size / GROUP; ++word) {
        Words fields{};
        AMCDEF_UNROLLED
        for (size_t k = 0; k < GROUP; ++k) {
            const Words rounded = Words(value(word * GROUP + k) + (ROUNDER - offset));
            if constexpr (GROUP == 1)
                fields = rounded - Words(all(ROUNDER));
            else
                fields |= (rounded & (~0u >> (32 - BITS))) << (k * BITS);
        }
        words[word] = Ints(fields);
    }
}

// Applies int8 layers. Each lane's inputs are spread over 256 levels between their own extremes,
// so nothing needs calibrating and nothing clips.
class Int8Dense
{
public:
    explicit Int8Dense(size_t most_inputs) : d_words(most_inputs) {}

    template <typename Finish>
    void operator()(const Int8Layer& layer, const Floats* inputs, Finish finish)
    {
        const Levels levels = quantise(inputs, layer.inputs);
        const Ints* const words = d_words;
        const size_t count = layer.inputs / GROUP, outputs = layer.outputs;
        const int32_t* weight = layer.words.data();
        const Int8Layer::Output* each = layer.each.data();
        for (size_t first = 0; first < outputs; first += BLOCK, each += BLOCK) {
            Ints sums[BLOCK];
            AMCDEF_UNROLLED
            for (size_t k = 0; k < BLOCK; ++k)
                sums[k] = Ints{} + int32_t(INPUT_OFFSET) * int32_t(each[k].sum);
            for (size_t word = 0; word < count; ++word, weight += BLOCK) {
                AMCDEF_UNROLLED
                for (size_t k = 0; k < BLOCK; ++k)
                    sums[k] = dot(sums[k], words[word], Ints{} + weight[k]);
            }
            AMCDEF_UNROLLED
            for (size_t k = 0; k < BLOCK; ++k) {
                const Floats sum = to_floats(sums[k]) * levels.step + levels.low * each[k].sum;
                finish(first + k, sum * each[k].scale + each[k].bias);
            }
        }
    }

private:
    struct Levels {
        Floats low, step;
    };

    Levels quantise(const Floats* inputs, size_t size)
    {
        static_assert(INPUT_STEP == 4);
        Floats low = inputs[0], high = low;
        for (const Floats* x = inputs; x < inputs + size; x += INPUT_STEP) {
            low = smaller(low, smaller(smaller(x[0], x[1]), smaller(x[2], x[3])));
            high = larger(high, larger(larger(x[0], x[1]), larger(x[2], x[3])));
        }
        const Floats range = larger(all(1e-20f), high - low), gain = 255 / range;
        pack([&](size_t k) { return (inputs[k] - low) * gain; }, size, INPUT_OFFSET, d_words);
        return { low, range * (1.f / 255) };
    }

    Buffer<Ints> d_words;
};

} // namespace
} // namespace amcdef
