set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
# No fused multiply-add: every processor then gives the same samples and the same logits.
add_compile_options($<$<NOT:$<CONFIG:Debug>>:-O3> -Wall -Wextra -ffp-contract=off -fno-math-errno
                    $<$<CXX_COMPILER_ID:GNU>:-fcx-limited-range>)

add_subdirectory(engine)
pybind11_add_module(_core bindings.cc engine_bindings.cc tuning_bindings.cc
                    channel.cc fading.cc frames.cc smoother.cc tuning/filters.cc)
target_link_libraries(_core PRIVATE engine)
install(TARGETS _core DESTINATION ${PACKAGE_DIR})
