// The passes before and after a network: measure, check and scale frames; weigh their logits.
#pragma once

#include <complex>

namespace amcdef {

// Mean |x|^2, in double so that no float32 gain overflows. Not finite if a sample is not.
double frame_power(const std::complex<float>* frame, size_t length);

// Writes the frame at unit power as a row of I then a row of Q, and returns its power.
// A frame of zeros, or one that is not finite, is written as zeros.
double to_unit_planes(const std::complex<float>* frame, size_t length, float* planes);

// Whether every sample is the same, as zeros are once an unsigned format has shifted them.
bool is_constant(const std::complex<float>* frame, size_t length);

// The softmax of a frame's logits; zeros if its `power` is 0, and even if that is not finite.
void to_probabilities(const float* logits, size_t classes, double power, float* probabilities);

} // namespace amcdef
