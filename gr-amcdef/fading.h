// Sum-of-sinusoids multipath fading, stepped once per block of samples.
#pragma once

#include <array>
#include <complex>
#include <vector>

namespace amcdef {

constexpr int TAPS = 8;
using Taps = std::array<std::complex<float>, TAPS>;

// amplitude * (cos(i_rate * n + i_phase) + j cos(q_rate * n + q_phase)) at sample n.
struct Sinusoid {
    double amplitude, i_rate, i_phase, q_rate, q_phase;
};

struct Paths {
    std::vector<std::array<double, TAPS>> taps; // each path's magnitude and delay
    int sinusoids_per_path;
    // A signal's autocorrelation at lags 0..TAPS-1. If given, that signal keeps its power.
    std::vector<double> level_for;
};

class Fading
{
public:
    Fading(const Paths& paths, const Sinusoid* sinusoids, int samples_per_step);
    // The impulse response now; time then moves on by one step.
    Taps step();

private:
    struct Oscillator {
        double amplitude;
        std::complex<double> i, i_step, q, q_step;
    };
    Paths d_paths;
    std::vector<Oscillator> d_oscillators;
};

} // namespace amcdef
