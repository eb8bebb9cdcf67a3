#include "fading.h"

#include <algorithm>

namespace amcdef {

Fading::Fading(const Paths& paths, const Sinusoid* sinusoids, int samples_per_step)
    : d_paths(paths), d_oscillators(paths.taps.size() * paths.sinusoids_per_path)
{
    for (auto& oscillator : d_oscillators) {
        const Sinusoid& s = *sinusoids++;
        oscillator = { s.amplitude,
                       std::polar(1.0, s.i_phase),
                       std::polar(1.0, s.i_rate * samples_per_step),
                       std::polar(1.0, s.q_phase),
                       std::polar(1.0, s.q_rate * samples_per_step) };
    }
}

Taps Fading::step()
{
    std::array<std::complex<double>, TAPS> response{};
    auto oscillator = d_oscillators.begin();
    for (const auto& path : d_paths.taps) {
        std::complex<double> gain;
        for (int s = 0; s < d_paths.sinusoids_per_path; ++s, ++oscillator) {
            gain += oscillator->amplitude *
                    std::complex<double>(oscillator->i.real(), oscillator->q.real());
            oscillator->i *= oscillator->i_step;
            oscillator->q *= oscillator->q_step;
        }
        for (int k = 0; k < TAPS; ++k)
            response[k] += gain * path[k];
    }

    double scale = 1;
    if (!d_paths.level_for.empty()) {
        double power = 0;
        for (int j = 0; j < TAPS; ++j)
            for (int k = 0; k <= j; ++k)
                power += (j == k ? 1 : 2) * d_paths.level_for[j - k] *
                         (response[j] * std::conj(response[k])).real();
        scale = 1 / std::sqrt(std::max(power, 1e-12));
    }
    Taps taps;
    for (int k = 0; k < TAPS; ++k)
        taps[k] = std::complex<float>(scale * response[k]);
    return taps;
}

} // namespace amcdef
