// A dense layer's weights, laid out for one set of kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

namespace amcdef {

constexpr size_t INPUT_STEP = 4;   // a layer reads its inputs, padded with zeros, in these steps
constexpr size_t OUTPUT_STEP = 16; // and writes its outputs, padded with zeros, in these
constexpr size_t MAX_WIDTH = 1 << 16; // 255 * 127 * MAX_WIDTH fits an int32

static constexpr size_t rounded_up(size_t size, size_t step)
{
    return (size + step - 1) / step * step;
}

// A trained layer, as Torch keeps it: `outputs` rows of `inputs` weights.
struct Weights {
    size_t outputs, inputs;
    std::vector<float> matrix, bias;

    // The layer that takes gradients back through this one.
    Weights transposed() const;
};

struct Packing {
    size_t group; // weights in a 32-bit word
    size_t block; // outputs that are summed side by side
};

// Ordered by block of outputs, then input, then output.
struct FloatLayer {
    FloatLayer(const Weights& weights, Packing packing);

    size_t outputs, inputs;
    std::vector<float> matrix, bias;
};

// Each output's weights are its `scale` times whole numbers from -127 to 127.
// Ordered by block of outputs, then word of inputs, then output.
struct Int8Layer {
    // Without a `rounding`, weights go to the nearest level. The ROUNDINGS others are each a
    // little worse, but their mean is that many times closer.
    static constexpr size_t ROUNDINGS = 4;
    Int8Layer(const Weights& weights, Packing packing, std::optional<size_t> rounding = {});

    struct Output {
        float scale, sum, bias; // `sum` is of the whole numbers
    };
    size_t outputs, inputs;
    std::vector<int32_t> words;
    std::vector<Output> each;
};

} // namespace amcdef
