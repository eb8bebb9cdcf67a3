#include "networks.h"

#include <algorithm>
#include <cmath>
#include <stdexcept>

namespace amcdef {

namespace {

constexpr size_t MIN_LENGTH = 8, MAX_LENGTH = 1 << 14;

void require(bool condition, const char* message)
{
    if (!condition)
        throw std::invalid_argument(message);
}

bool has_shape(const Weights& layer, size_t outputs, size_t inputs)
{
    return layer.outputs == outputs && layer.inputs == inputs;
}

void check_values(const std::vector<Weights>& layers, size_t length)
{
    require(length >= MIN_LENGTH && length <= MAX_LENGTH, "the frame length is out of range");
    const auto finite = [](const std::vector<float>& values) {
        return std::all_of(values.begin(), values.end(), [](float v) { return std::isfinite(v); });
    };
    for (const Weights& layer : layers) {
        require(std::min(layer.outputs, layer.inputs) > 0 &&
                    std::max(layer.outputs, layer.inputs) <= MAX_WIDTH,
                "a layer is empty or too wide");
        require(layer.matrix.size() == layer.outputs * layer.inputs &&
                    layer.bias.size() == layer.outputs,
                "a layer's bias does not fit its weights");
        require(finite(layer.matrix) && finite(layer.bias), "a weight is not finite");
    }
}

// These two return the length, so that they can run before any other member is built.
size_t checked_compact(const std::vector<Weights>& layers, size_t length)
{
    check_values(layers, length);
    require(layers.size() >= 7 && layers.size() % 3 == 1, "a layer is missing");
    const size_t width = layers[3].outputs, end = layers.size() - 3;
    bool fits = has_shape(layers[0], Compact::PHASES, Compact::TAPS) &&
                has_shape(layers[1], 2, Compact::PHASES) &&
                has_shape(layers[2], layers[3].inputs, Compact::TOKEN_WIDTH) &&
                has_shape(layers[end], layers[end + 1].inputs, width) &&
                layers[end + 1].outputs == layers[end + 2].inputs;
    for (size_t own = 4; own < end; own += 3) {
        const size_t hidden = layers[own].outputs;
        fits &= layers[own].inputs == width && has_shape(layers[own + 1], hidden, width) &&
                has_shape(layers[own + 2], width, hidden);
    }
    require(fits, "the layers do not fit together");
    return length;
}

size_t checked_shap_aft(const std::vector<Weights>& layers, size_t length)
{
    constexpr size_t UNITS = ShapAft::UNITS;
    check_values(layers, length);
    require(layers.size() == 5, "a layer is missing");
    require(has_shape(layers[0], UNITS, 2 * ShapAft::TAPS) &&
                has_shape(layers[1], 4 * UNITS, UNITS) && has_shape(layers[2], 4 * UNITS, UNITS) &&
                has_shape(layers[3], layers[4].inputs, UNITS),
            "the layers do not fit together");
    return length;
}

size_t widest_of(const std::vector<Weights>& layers)
{
    size_t widest = 0;
    for (const Weights& layer : layers)
        widest = std::max({ widest, layer.inputs, layer.outputs });
    return rounded_up(widest, OUTPUT_STEP);
}

Weights stacked(Weights top, const Weights& bottom)
{
    top.outputs += bottom.outputs;
    top.matrix.insert(top.matrix.end(), bottom.matrix.begin(), bottom.matrix.end());
    top.bias.insert(top.bias.end(), bottom.bias.begin(), bottom.bias.end());
    return top;
}

// own(token) + context(mean) is own(token - mean) + (own + context)(mean).
Compact::Centred centred(Weights own, const Weights* context, Packing packing)
{
    Weights both = own;
    if (context)
        for (size_t k = 0; k < both.matrix.size(); ++k)
            both.matrix[k] += context->matrix[k];
    own.bias.assign(own.outputs, 0);
    return { { own, packing }, { both, packing } };
}

} // namespace

Compact::Compact(const std::vector<Weights>& layers, size_t length, Packing packing)
    : length(checked_compact(layers, length)),
      outputs(layers.back().outputs),
      widest(widest_of(layers)),
      matched(layers[0].matrix),
      clock(layers[1].matrix),
      expand(layers[2], packing),
      embed(layers[3], packing),
      last(centred(layers.end()[-3], nullptr, packing)),
      dense(layers.end()[-2], packing),
      head(layers.back(), packing)
{
    for (size_t own = 4; own < layers.size() - 3; own += 3)
        blocks.push_back(
            { centred(layers[own], &layers[own + 1], packing), { layers[own + 2], packing } });
}

ShapAft::ShapAft(const std::vector<Weights>& layers,
                 size_t length,
                 Options options,
                 Packing packing)
    : length(checked_shap_aft(layers, length)),
      outputs(layers.back().outputs),
      options(options),
      convolution(layers[0], packing),
      dense(layers[3], packing),
      head(layers[4], packing)
{
    for (size_t k = 0; k < Int8Layer::ROUNDINGS; ++k)
        roundings.push_back({ { layers[1], packing, k }, { layers[2], packing, k } });
}

CompactGradient::CompactGradient(const std::vector<Weights>& layers, size_t length, Packing packing)
    : forward(layers, length, packing),
      expand(layers[2].transposed(), packing),
      embed(layers[3].transposed(), packing),
      last(layers.end()[-3].transposed(), packing),
      dense(layers.end()[-2].transposed(), packing),
      head(layers.back().transposed(), packing)
{
    for (size_t own = 4; own < layers.size() - 3; own += 3)
        blocks.push_back({ { layers[own].transposed(), packing },
                           { layers[own + 1].transposed(), packing },
                           { layers[own + 2].transposed(), packing } });
}

ShapAftGradient::ShapAftGradient(const std::vector<Weights>& layers, size_t length, Packing packing)
    : forward(layers, length, { false, true }, packing),
      convolution(layers[0].transposed(), packing),
      lstm(stacked(layers[2].transposed(), layers[1].transposed()), packing),
      dense(layers[3].transposed(), packing),
      head(layers[4].transposed(), packing)
{
}

} // namespace amcdef
