// The RML channel: clock offset, carrier offset, fading and noise, in that order.
#pragma once

#include "fading.h"

#include <cstdint>

namespace amcdef {

using Sample = std::complex<float>;

// A bounded random walk. Values are fractions of the sample rate; `step` is per sample.
struct Walk {
    double step, limit;
};

struct ChannelSettings {
    Walk clock, carrier;
    Paths paths;
};

struct ChannelStart {
    double clock_offset, delay, carrier_offset, carrier_phase, noise_amplitude;
};

class Channel
{
public:
    Channel(const ChannelSettings& settings,
            const ChannelStart& start,
            const Sinusoid* sinusoids,
            uint64_t seed);
    // Appends every output that the input so far determines, whatever the chunking.
    void process(const Sample* in, size_t count, std::vector<Sample>& out);

    double noise_amplitude;

private:
    // Slow quantities are computed at block edges and interpolated between them.
    static constexpr int BLOCK = 64;
    static constexpr int MEMORY = TAPS - 1;
    struct Span {
        float re[MEMORY + BLOCK], im[MEMORY + BLOCK];
    };

    void render(const Sample* in, int count, Sample* out);
    int next_block();

    Walk d_clock, d_carrier;
    Fading d_fading;
    Taps d_taps, d_next_taps;
    uint64_t d_key;
    double d_clock_offset, d_fraction, d_carrier_offset, d_carrier_phase;
    std::vector<Sample> d_input;
    Span d_shifted{}; // the fading filter's input, its memory first
    int d_emitted = 0;
};

} // namespace amcdef
