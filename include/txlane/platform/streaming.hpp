// Accesses to memory that will not be used again soon. A GPU's cache evicts it first, and so keeps
// what will be. They are plain accesses otherwise.
#pragma once

#include <txlane/platform/config.hpp>

namespace txlane::detail::streaming {

TXLANE_DETAIL_INLINE word load(const word* at) {
#ifdef __CUDA_ARCH__
  return __ldcs(at);
#else
  return *at;
#endif
}

template <class T>
TXLANE_DETAIL_INLINE void store(T* at, T value) {
#ifdef __CUDA_ARCH__
  __stcs(at, value);
#else
  *at = value;
#endif
}

template <class T>
TXLANE_DETAIL_INLINE void store(T** at, T* value) {
#ifdef __CUDA_ARCH__
  asm volatile("st.global.cs.u64 [%0], %1;" ::"l"(__cvta_generic_to_global(at)), "l"(value)
               : "memory");
#else
  *at = value;
#endif
}

}  // namespace txlane::detail::streaming
