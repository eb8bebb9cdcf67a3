// Run-time choice of vector instructions, so that one binary suits every processor.
#pragma once

#include <cstdlib>

#if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
#define AMCDEF_VECTORISED __attribute__((target_clones("avx2", "default"), flatten))
#else
#define AMCDEF_VECTORISED
#endif
