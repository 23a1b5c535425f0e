// Moves an object's words between memory and registers, two at a time on a GPU.
//
// Memory that holds more than one word of an object is aligned to two, and padded to an even count.
#pragma once

#include <txlane/platform/bytes.hpp>
#include <txlane/platform/tagged.hpp>

namespace txlane::detail {

/// The room that an object of this many words takes.
TXLANE_DETAIL_INLINE constexpr size_t padded(size_t words) {
  return words > 1 ? words + (words % 2) : words;
}

TXLANE_DETAIL_INLINE tagged pair_at(const word* from) {
#ifdef __CUDA_ARCH__
  return *reinterpret_cast<const tagged*>(from);
#else
  return {from[0], from[1]};
#endif
}

/// For words that no other thread is changing; see load_cached().
template <class T>
TXLANE_DETAIL_INLINE bits<T> load_words(const word* from) {
  constexpr size_t count = bits<T>::count;
  bits<T> value;
  if constexpr (TXLANE_DETAIL_ON_GPU && count > 1) {
    TXLANE_DETAIL_UNROLL
    for (size_t i = 0; i < count; i += 2) {
      const tagged pair = pair_at(from + i);
      value.words[i] = pair.tag;
      if (i + 1 < count) value.words[i + 1] = pair.value;
    }
  } else {
    for (size_t i = 0; i < count; ++i) value.words[i] = load_cached(from + i);
  }
  return value;
}

/// The same for copy_bytes().
struct resting_words {
  const word* first;
  TXLANE_DETAIL_INLINE word operator()(u32 index) const { return load_cached(first + index); }
};

/// The words that hold some of an object's bytes from their start: its own, or else `spare`.
TXLANE_DETAIL_INLINE const word* member_in(const word* object, byte_range some, word* spare) {
  if (some.starts_word()) return object + some.first_word();
  extract_bytes(some, resting_words{object}, spare);
  return spare;
}

/// For words that no other thread is using.
template <class T>
TXLANE_DETAIL_INLINE void store_words(word* to, const bits<T>& value) {
  constexpr size_t count = bits<T>::count;
  if constexpr (TXLANE_DETAIL_ON_GPU && count > 1) {
    TXLANE_DETAIL_UNROLL
    for (size_t i = 0; i < count; i += 2)
      *reinterpret_cast<tagged*>(to + i) = {value.words[i], i + 1 < count ? value.words[i + 1] : 0};
  } else {
    for (size_t i = 0; i < count; ++i) to[i] = value.words[i];
    if constexpr (padded(count) != count) to[count] = 0;
  }
}

/// The same where a reader that will check afterwards may be looking, in any kind of memory.
template <class T>
// NOLINTNEXTLINE(readability-non-const-parameter): the PTX writes through it
TXLANE_DETAIL_INLINE void store_words_in_sight(word* to, const bits<T>& value) {
  constexpr size_t count = bits<T>::count;
  TXLANE_DETAIL_UNROLL
  for (size_t i = 0; i < count; i += 2) {
    const word second = i + 1 < count ? value.words[i + 1] : 0;
#ifdef __CUDA_ARCH__
    asm volatile("st.relaxed.gpu.v2.u64 [%0], {%1, %2};" ::"l"(to + i), "l"(value.words[i]),
                 "l"(second)
                 : "memory");
#else
    store(to + i, value.words[i]);
    store(to + i + 1, second);
#endif
  }
}

// These two are relaxed atomics on each of two words of global memory.

TXLANE_DETAIL_INLINE tagged load_pair(const word* from) {
#ifdef __CUDA_ARCH__
  tagged pair{};
  asm volatile("ld.relaxed.gpu.global.v2.u64 {%0, %1}, [%2];"
               : "=l"(pair.tag), "=l"(pair.value)
               : "l"(__cvta_generic_to_global(from))
               : "memory");
  return pair;
#else
  return {load(from), load(from + 1)};
#endif
}

// NOLINTNEXTLINE(readability-non-const-parameter): the PTX writes through it
TXLANE_DETAIL_INLINE void store_pair(word* to, word first, word second) {
#ifdef __CUDA_ARCH__
  asm volatile("st.relaxed.gpu.global.v2.u64 [%0], {%1, %2};" ::"l"(__cvta_generic_to_global(to)),
               "l"(first), "l"(second)
               : "memory");
#else
  store(to, first);
  store(to + 1, second);
#endif
}

/// Starts bringing these bytes into the device's cache.
TXLANE_DETAIL_INLINE void prefetch_bytes(const void* first, size_t bytes) {
  constexpr size_t line = 64;
  const word end = reinterpret_cast<word>(first) + bytes;
  for (word at = reinterpret_cast<word>(first); at < end; at = (at | (line - 1)) + 1) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.L2 [%0];" ::"l"(at));
#else
    __builtin_prefetch(reinterpret_cast<const void*>(at));  // NOLINT(performance-no-int-to-ptr)
#endif
  }
}

}  // namespace txlane::detail
