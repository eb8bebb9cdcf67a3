pybind11_add_module(_core bindings.cc channel.cc fading.cc frames.cc smoother.cc)
target_compile_features(_core PRIVATE cxx_std_17)
# No fused multiply-add: a seed then gives the same samples with and without AVX2.
target_compile_options(_core PRIVATE -O3 -Wall -Wextra -ffp-contract=off -fno-math-errno
                                     $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)
install(TARGETS _core DESTINATION ${PACKAGE_DIR})
