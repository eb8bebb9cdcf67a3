// The one pass over every frame's samples: measure, check and scale.
#pragma once

#include <complex>

namespace amcdef {

// Mean |x|^2, in double so that no float32 gain overflows. Not finite if a sample is not.
double frame_power(const std::complex<float>* frame, size_t length);

// Writes the frame at unit power as a row of I then a row of Q, and returns its power.
// A frame of zeros, or one that is not finite, is written as zeros.
double to_unit_planes(const std::complex<float>* frame, size_t length, float* planes);

} // namespace amcdef
