#include "kernels.h"

#if defined(AMCDEF_HAS_neon_dot) && defined(__linux__)
#include <sys/auxv.h>
#endif

namespace amcdef {

extern const Kernels avx512_vnni, avx2, neon_dot, portable;

std::vector<const Kernels*> usable_kernels()
{
    std::vector<const Kernels*> usable;
#ifdef AMCDEF_HAS_avx512_vnni
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vnni"))
        usable.push_back(&avx512_vnni);
#endif
#ifdef AMCDEF_HAS_avx2
    if (__builtin_cpu_supports("avx2"))
        usable.push_back(&avx2);
#endif
#if defined(AMCDEF_HAS_neon_dot) && defined(__linux__)
    if (getauxval(AT_HWCAP) & HWCAP_ASIMDDP)
        usable.push_back(&neon_dot);
#elif defined(AMCDEF_HAS_neon_dot) && defined(__APPLE__)
    usable.push_back(&neon_dot);
#endif
    usable.push_back(&portable);
    return usable;
}

} // namespace amcdef
