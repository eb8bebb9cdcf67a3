// The tuner's loops over samples. Frequencies are in cycles a sample.
#pragma once

#include <complex>

namespace amcdef {

using Complex = std::complex<float>;

void squared_magnitudes(const Complex* samples, size_t count, float* powers);

// Takes out a frequency offset, which is given at the middle of each of equal `stretches`.
void turn(Complex* samples, size_t count, const double* offsets, size_t stretches);

// The `count - length + 1` sums in which all of the taps meet a sample.
void correlate(
    const Complex* samples, size_t count, const float* taps, size_t length, Complex* out);

struct Band {
    double center;
    double cutoff; // from the centre; the gain is 1 up to 0.87 of it, and 0 from 1.13
};

// Moves a band to 0 Hz, and writes `wanted` samples of it, `rate` for each input.
// The input must leave 13% of its own band empty, at the edges.
void resample(
    const Complex* samples, size_t count, Band band, double rate, size_t wanted, Complex* out);

} // namespace amcdef
