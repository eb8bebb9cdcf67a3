// kernels.cc is compiled once for each instruction set. All give the same bits.
#pragma once

#include "networks.h"

namespace amcdef {

// `count` frames at unit power, each a row of I then a row of Q, to rows of logits.
template <typename Network>
using Forward = void (*)(const Network&, const float* planes, size_t count, float* logits);

// The gradient of sum(upstream * logits), shaped like the planes.
template <typename Gradient>
using Backward =
    void (*)(const Gradient&, const float* planes, const float* upstream, size_t count, float* out);

struct Kernels {
    const char* name;
    Packing packing;
    Forward<Compact> compact;
    Forward<ShapAft> shap_aft;
    Backward<CompactGradient> compact_gradient;
    Backward<ShapAftGradient> shap_aft_gradient;
};

// Those that this processor can run, fastest first.
std::vector<const Kernels*> usable_kernels();

} // namespace amcdef
