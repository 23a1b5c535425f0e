// A 64-bit value under a 64-bit tag, read and changed as one where the hardware can.
//
// Callers keep this invariant: only the thread that claimed the tag stores, and a store that
// changes the value brings a new tag. The two-word form then behaves like the 16-byte form, except
// that load() may pair a tag with a later value.
//
// PTX promises nothing about races between accesses of different sizes, so each form uses one size
// throughout, the tag's loads included.
#pragma once

#include <txlane/platform/atomic.hpp>

namespace txlane::detail {

struct alignas(16) tagged {
  word tag;
  word value;
};

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900

TXLANE_DETAIL_INLINE tagged load(const tagged* at) {
  tagged seen{};
  asm volatile("{.reg .b128 t; ld.relaxed.gpu.global.b128 t, [%2]; mov.b128 {%0, %1}, t;}"
               : "=l"(seen.tag), "=l"(seen.value)
               : "l"(__cvta_generic_to_global(at))
               : "memory");
  return seen;
}

TXLANE_DETAIL_INLINE word load_tag(const tagged* at) { return load(at).tag; }

TXLANE_DETAIL_INLINE void store(tagged* at, tagged next) {
  asm volatile("{.reg .b128 t; mov.b128 t, {%1, %2}; st.relaxed.gpu.global.b128 [%0], t;}" ::"l"(
                   __cvta_generic_to_global(at)),
               "l"(next.tag), "l"(next.value)
               : "memory");
}

/// A store that the cache evicts first.
TXLANE_DETAIL_INLINE void store_streaming(tagged* at, tagged next) {
  asm volatile(
      "{.reg .b128 t; .reg .b64 p; mov.b128 t, {%1, %2};"
      " createpolicy.fractional.L2::evict_first.b64 p, 1.0;"
      " st.relaxed.gpu.global.L2::cache_hint.b128 [%0], t, p;}" ::"l"(__cvta_generic_to_global(at)),
      "l"(next.tag), "l"(next.value)
      : "memory");
}

TXLANE_DETAIL_INLINE bool claim(tagged* at, tagged seen, word tag) {
  tagged found{};
  asm volatile(
      "{.reg .b128 f, s, n; mov.b128 s, {%3, %5}; mov.b128 n, {%4, %5};"
      " atom.relaxed.gpu.global.cas.b128 f, [%2], s, n; mov.b128 {%0, %1}, f;}"
      : "=l"(found.tag), "=l"(found.value)
      : "l"(__cvta_generic_to_global(at)), "l"(seen.tag), "l"(tag), "l"(seen.value)
      : "memory");
  return found.tag == seen.tag && found.value == seen.value;
}

TXLANE_DETAIL_INLINE tagged take(tagged* at, word tag) {
  tagged found{};
  asm volatile(
      "{.reg .b128 f, n; mov.b128 n, {%3, %3};"
      " atom.relaxed.gpu.global.exch.b128 f, [%2], n; mov.b128 {%0, %1}, f;}"
      : "=l"(found.tag), "=l"(found.value)
      : "l"(__cvta_generic_to_global(at)), "l"(tag)
      : "memory");
  return found;
}

#else

TXLANE_DETAIL_INLINE word load_tag(const tagged* at) { return load(&at->tag); }

TXLANE_DETAIL_INLINE tagged load(const tagged* at) {
  const word tag = load_tag(at);
  fence_acquire();  // Pairs with the second fence in store(): the value is no older than the tag.
  const word value = load(&at->value);
  fence_acquire();  // Pairs with the first: after a later value, the old tag is not seen again.
  return {.tag = tag, .value = value};
}

TXLANE_DETAIL_INLINE void store(tagged* at, tagged next) {
  fence_acq_rel();  // Acquires the last holder's store; releases this thread's claim to load().
  store(&at->value, next.value);
  fence_release();  // Pairs with the acquires that follow a sight of the tag.
  store(&at->tag, next.tag);
}

TXLANE_DETAIL_INLINE void store_streaming(tagged* at, tagged next) { store(at, next); }

/// Replaces the tag if nothing has changed since `seen`. The value stays readable.
TXLANE_DETAIL_INLINE bool claim(tagged* at, tagged seen, word tag) {
  return compare_exchange(&at->tag, seen.tag, tag);
}

/// Replaces the tag whatever it is, and returns what was there. The value may be wiped.
TXLANE_DETAIL_INLINE tagged take(tagged* at, word tag) {
  const word found = exchange(&at->tag, tag);
  fence_acquire();  // Pairs with the second fence in store().
  return {.tag = found, .value = load(&at->value)};
}

#endif

}  // namespace txlane::detail
