// The networks that have kernels. They mirror python/amcdef/networks/, which is the reference.
// A constructor throws std::invalid_argument unless its weights are finite and fit together.
#pragma once

#include "layer.h"

namespace amcdef {

// networks/compact.py. A layer that sees each token's difference from the mean token runs in
// int8, and its twin adds the mean's part in float: weight errors then cancel over the frame.
struct Compact {
    static constexpr size_t SYMBOL = 8, PHASES = SYMBOL + 1, TAPS = 5 * SYMBOL, KEPT = 2 * SYMBOL;
    static constexpr size_t TOKEN_WIDTH = 2 * (KEPT + 1) + 5; // with the orientation

    struct Centred {
        Int8Layer difference;
        FloatLayer mean;
    };
    struct Block {
        Centred own;
        Int8Layer out;
    };

    // Layers: matched filter, clock, two embeddings; own, context and out of each block; the
    // last layer on tokens, dense, head.
    Compact(const std::vector<Weights>& layers, size_t length, Packing packing);

    size_t length, outputs, widest; // the last is the most values, padded, in any layer
    std::vector<float> matched, clock; // (PHASES, TAPS) and (2, PHASES)
    FloatLayer expand;                 // in int8, it alone would double the logits' error
    Int8Layer embed;
    std::vector<Block> blocks;
    Centred last;
    FloatLayer dense, head;
};

// networks/shap_aft.py, with its gain folded into `convolution` and its batch norm into `dense`.
struct ShapAft {
    static constexpr size_t TAPS = 8, UNITS = 128;

    struct Options {
        bool attention;
        bool takes_features; // amplitude and phase, in place of I and Q
    };
    struct Lstm {
        Int8Layer input, recurrent;
    };

    // Layers: convolution, the LSTM's input and recurrent weights, dense, head.
    ShapAft(const std::vector<Weights>& layers, size_t length, Options options, Packing packing);

    size_t length, outputs;
    Options options;
    FloatLayer convolution;
    // The same weights, rounded in ways whose errors cancel as the steps take them in turn.
    std::vector<Lstm> roundings;
    FloatLayer dense, head;
};

// The layers of these two are transposed.
struct CompactGradient {
    struct Block {
        Int8Layer own;
        FloatLayer context;
        Int8Layer out;
    };

    CompactGradient(const std::vector<Weights>& layers, size_t length, Packing packing);

    Compact forward;
    Int8Layer expand, embed;
    std::vector<Block> blocks;
    Int8Layer last;
    FloatLayer dense, head;
};

// Of amplitude and phase, and without attention.
struct ShapAftGradient {
    ShapAftGradient(const std::vector<Weights>& layers, size_t length, Packing packing);

    ShapAft forward;
    FloatLayer convolution;
    Int8Layer lstm; // from the gates to the state before, then to the inputs
    FloatLayer dense, head;
};

} // namespace amcdef
