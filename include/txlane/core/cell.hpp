// An object in memory: its shadow entry, followed by its value.
//
// Invariant: beside other transactions only the owner changes a cell, and the committed value
// changes only together with the version. So two sights of one version are of one value.
//
//   narrow, up to 8 bytes:  | shadow | value |
//   wide:                   | shadow | spare | value of even versions | value of odd versions |
//   shadow:                 | version: 40 | writer: 1 | owner: 23 |
#pragma once

#include <txlane/platform/words.hpp>

namespace txlane::detail {

using cell = tagged;

namespace shadow {

/// Any other owner is the number of the entry that its access set has for the object.
inline constexpr word nobody = 0;
inline constexpr word owner_mask = (word{1} << 23U) - 1;

/// Set when the owner may commit a new value; clear when it only reads.
inline constexpr word writer = word{1} << 23U;
/// The version fills the top bits, so it wraps with the word.
inline constexpr word one_version = word{1} << 24U;
/// The whole shadow of a narrow cell whose version and value are in its owner's registers alone.
inline constexpr word taken = writer | 1;

TXLANE_DETAIL_INLINE word owner(word entry) { return entry & owner_mask; }
TXLANE_DETAIL_INLINE word version(word entry) { return entry & ~(one_version - 1); }

/// How many versions `now` is ahead of `seen`. A writer may be halfway through publishing its
/// objects, so it counts as one more.
TXLANE_DETAIL_INLINE word lag(word seen, word now) {
  return ((version(now) - version(seen)) / one_version) + ((now & writer) != 0 ? 1 : 0);
}

}  // namespace shadow

template <class T>
inline constexpr u32 words_of = static_cast<u32>(words_in(sizeof(T)));
template <class T>
inline constexpr bool is_wide = words_of<T> > 1;

/// Whether a type is part of a container. An operation on one makes dozens of accesses, which take
/// nvcc minutes to inline and overflow the instruction cache.
template <class T>
inline constexpr bool accessed_apart = false;

/// Whether the kernels that keep an access set in registers serve this type.
template <class T>
inline constexpr bool fits_registers = !is_wide<T> && !accessed_apart<T>;
/// How many objects those serve.
inline constexpr u32 short_length = 4;

/// The distance from one object to the next, in cells.
TXLANE_DETAIL_INLINE constexpr size_t cell_stride(size_t object_size) {
  return object_size > sizeof(word) ? 1 + padded(words_in(object_size)) : 1;
}

TXLANE_DETAIL_INLINE void prefetch_cell(const cell* at, size_t words) {
  if (at != nullptr) prefetch_bytes(at, cell_stride(words * sizeof(word)) * sizeof(cell));
}

/// The words that hold the value of the version in `entry`.
TXLANE_DETAIL_INLINE word* slot_of(cell* at, size_t words, word entry) {
  if (words == 1) return &at->value;
  const size_t odd = (entry / shadow::one_version) % 2;
  return reinterpret_cast<word*>(at + 1) + (odd * padded(words));
}

/// The same for a cell that no transaction is changing.
TXLANE_DETAIL_INLINE word* slot_at_rest(cell* at, size_t words) {
  return slot_of(at, words, words > 1 ? load_cached(&at->tag) : 0);
}

/// How threads that run beside each other reach cells.
struct cell_access : pair_form {
  /// The shadow, and of a narrow cell the value.
  TXLANE_DETAIL_INLINE cell look(const cell* at, bool wide) const {
    if (wide) return {.tag = load(&at->tag), .value = 0};
    return load_tagged(at);
  }

  /// Takes ownership of a cell that was free when `seen`.
  TXLANE_DETAIL_INLINE bool try_own(cell* at, bool wide, cell seen, word owner) const {
    if (!wide && allows_whole()) return whole::claim(at, seen, seen.tag | owner);
    if (!halves::claim(at, seen, seen.tag | owner)) return false;
    fence_acquire();  // Pairs with the fence before the last owner's release: its slot is complete.
    return true;
  }

  /// One store publishes a narrow value and the version, and gives the object up.
  TXLANE_DETAIL_INLINE void release(cell* at, bool wide, cell next) const {
    if (wide) store(&at->tag, next.tag);
    else store_tagged(at, next);
  }

  /// Hands the committed value, owned or not, to `keep(index, word)`, and tells the shadow that it
  /// belongs to. It fails if a commit got in the way.
  template <class Keep>
  TXLANE_DETAIL_INLINE bool try_copy(cell* at, size_t words, word& entry, Keep keep) const {
    const cell seen = look(at, words > 1);
    entry = seen.tag;
    if (words == 1) {
      keep(0, seen.value);
      return true;
    }
    fence_acquire();  // Pairs with the fence before the release: this version's slot is complete.
    const word* slot = slot_of(at, words, entry);
    for (size_t i = 0; i < words; i += 2) {
      const tagged pair = load_pair(slot + i);
      keep(i, pair.tag);
      if (i + 1 < words) keep(i + 1, pair.value);
    }
    // Pairs with the fence before a first write: whoever reuses the slot shows a later version.
    fence_acquire();
    return shadow::version(load(&at->tag)) == shadow::version(entry);
  }

  /// The same for some of its bytes.
  TXLANE_DETAIL_INLINE bool try_copy(cell* at, size_t words, word& entry, byte_range some,
                                     word* value) const {
    const cell seen = look(at, words > 1);
    entry = seen.tag;
    if (words > 1) fence_acquire();
    const word* slot = slot_of(at, words, entry);
    extract_bytes(some, [&](u32 i) { return words > 1 ? load(slot + i) : seen.value; }, value);
    if (words == 1) return true;
    fence_acquire();
    return shadow::version(load(&at->tag)) == shadow::version(entry);
  }
};

}  // namespace txlane::detail
