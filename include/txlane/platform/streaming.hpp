// Accesses to global memory that will not be used again soon. A GPU's cache evicts it first, and so
// keeps what will be. They are plain accesses otherwise. They are PTX, since Clang has no __stcs.
#pragma once

#include <txlane/platform/config.hpp>

namespace txlane::detail::streaming {

TXLANE_DETAIL_INLINE word load(const word* at) {
#ifdef __CUDA_ARCH__
  word value = 0;
  asm volatile("ld.global.cs.u64 %0, [%1];" : "=l"(value) : "l"(at));
  return value;
#else
  return *at;
#endif
}

// NOLINTNEXTLINE(readability-non-const-parameter): the PTX writes through it
TXLANE_DETAIL_INLINE void store(u32* at, u32 value) {
#ifdef __CUDA_ARCH__
  asm volatile("st.global.cs.u32 [%0], %1;" ::"l"(at), "r"(value) : "memory");
#else
  *at = value;
#endif
}

/// T is a word or a pointer.
template <class T>
TXLANE_DETAIL_INLINE void store(T* at, T value) {
#ifdef __CUDA_ARCH__
  asm volatile("st.global.cs.u64 [%0], %1;" ::"l"(at), "l"(value) : "memory");
#else
  *at = value;
#endif
}

}  // namespace txlane::detail::streaming
