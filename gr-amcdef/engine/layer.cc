#include "layer.h"

#include <algorithm>
#include <cmath>

namespace amcdef {

namespace {

constexpr double DITHER[Int8Layer::ROUNDINGS] = { -0.375, 0.375, -0.125, 0.125 };

// Where an output's `column` lies, when each output has `columns`.
size_t place(size_t output, size_t column, size_t columns, size_t block)
{
    return (output / block * columns + column) * block + output % block;
}

} // namespace

Weights Weights::transposed() const
{
    Weights result{ inputs, outputs, matrix, std::vector<float>(inputs) };
    for (size_t output = 0; output < outputs; ++output)
        for (size_t input = 0; input < inputs; ++input)
            result.matrix[input * outputs + output] = matrix[output * inputs + input];
    return result;
}

FloatLayer::FloatLayer(const Weights& weights, Packing packing)
    : outputs(rounded_up(weights.outputs, OUTPUT_STEP)),
      inputs(weights.inputs),
      matrix(outputs * inputs),
      bias(weights.bias)
{
    bias.resize(outputs);
    for (size_t output = 0; output < weights.outputs; ++output)
        for (size_t input = 0; input < inputs; ++input)
            matrix[place(output, input, inputs, packing.block)] =
                weights.matrix[output * inputs + input];
}

Int8Layer::Int8Layer(const Weights& weights, Packing packing, std::optional<size_t> rounding)
    : outputs(rounded_up(weights.outputs, OUTPUT_STEP)),
      inputs(rounded_up(weights.inputs, INPUT_STEP)),
      words(outputs * inputs / packing.group),
      each(outputs)
{
    const size_t group = packing.group, bits = 32 / group;
    for (size_t output = 0; output < weights.outputs; ++output) {
        const float* row = &weights.matrix[output * weights.inputs];
        double largest = 1e-30;
        for (size_t input = 0; input < weights.inputs; ++input)
            largest = std::max<double>(largest, std::abs(row[input]));
        const double gain = 127 / largest;
        int32_t sum = 0, *word = &words[place(output, 0, inputs / group, packing.block)];
        for (size_t input = 0; input < weights.inputs; word += packing.block)
            for (size_t shift = 0; shift < 32 && input < weights.inputs; shift += bits, ++input) {
                const double dither = rounding ? DITHER[(*rounding + input) % ROUNDINGS] : 0;
                const auto whole = int32_t(std::lrint(row[input] * gain + dither));
                *word |= int32_t((uint32_t(whole) & (~0u >> (32 - bits))) << shift);
                sum += whole;
            }
        each[output] = { float(largest / 127), float(sum), weights.bias[output] };
    }
}

} // namespace amcdef
