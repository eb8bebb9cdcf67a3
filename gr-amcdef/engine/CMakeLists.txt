# The int8 engine. Its kernels are built for each instruction set, and chosen at run time.
include(CheckCXXSourceCompiles)

add_library(engine STATIC layer.cc networks.cc usable.cc)

function(add_kernels name)
  add_library(${name} OBJECT kernels.cc)
  target_compile_options(${name} PRIVATE ${ARGN})
  target_compile_definitions(${name} PRIVATE AMCDEF_KERNELS=${name} AMCDEF_FOR_${name})
  target_sources(engine PRIVATE $<TARGET_OBJECTS:${name}>)
  target_compile_definitions(engine PRIVATE AMCDEF_HAS_${name})
endfunction()

# Only if the compiler, given these flags, defines `macro`.
function(add_kernels_if name macro)
  list(JOIN ARGN " " CMAKE_REQUIRED_FLAGS)
  check_cxx_source_compiles("int main() { return ${macro}; }" CAN_BUILD_${name})
  if(CAN_BUILD_${name})
    add_kernels(${name} ${ARGN})
  endif()
endfunction()

add_kernels(portable)
add_kernels_if(avx2 __AVX2__ -mavx2)
add_kernels_if(avx512_vnni __AVX512VNNI__ -mavx512f -mavx512vnni)
add_kernels_if(neon_dot __ARM_FEATURE_DOTPROD -march=armv8.2-a+dotprod)
