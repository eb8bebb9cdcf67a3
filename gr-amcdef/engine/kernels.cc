// Compiled once for each instruction set, whose name is AMCDEF_KERNELS.
#include "kernels.h"

#include "gradients.h"

#define AMCDEF_QUOTE(name) #name
#define AMCDEF_NAME_OF(macro) AMCDEF_QUOTE(macro)

namespace amcdef {

namespace {

template <typename Pass, typename Network>
void run(const Network& network, const float* planes, size_t count, float* logits)
{
    Pass pass(network);
    const size_t outputs = network.outputs;
    for (size_t first = 0; first < count; first += LANES) {
        const Floats* found = pass(planes + first * 2 * network.length, count - first);
        from_lanes(found, count - first, outputs, outputs, logits + first * outputs);
    }
}

template <typename Pass, typename Gradient>
void run_back(
    const Gradient& back, const float* planes, const float* upstream, size_t count, float* out)
{
    Pass pass(back);
    const size_t outputs = back.forward.outputs, size = 2 * back.forward.length;
    Buffer<Floats> weights(outputs);
    for (size_t first = 0; first < count; first += LANES) {
        to_lanes(upstream + first * outputs, count - first, outputs, outputs, weights);
        const Floats* found = pass(planes + first * size, count - first, weights);
        from_lanes(found, count - first, size, size, out + first * size);
    }
}

} // namespace

extern const Kernels AMCDEF_KERNELS;
const Kernels AMCDEF_KERNELS = {
    AMCDEF_NAME_OF(AMCDEF_KERNELS),
    { GROUP, BLOCK },
    run<CompactPass, Compact>,
    run<ShapAftPass, ShapAft>,
    run_back<CompactGradientPass, CompactGradient>,
    run_back<ShapAftGradientPass, ShapAftGradient>,
};

} // namespace amcdef
