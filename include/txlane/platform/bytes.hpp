// Moves bytes between runs of words, a whole word at a time.
#pragma once

#include <txlane/platform/bits.hpp>

namespace txlane::detail {

inline constexpr u32 word_bytes = sizeof(word);

/// Consecutive bytes of an object.
struct byte_range {
  u32 first = 0;
  u32 count = 0;

  TXLANE_DETAIL_INLINE u32 end() const { return first + count; }
  TXLANE_DETAIL_INLINE bool starts_word() const { return first % word_bytes == 0; }
  TXLANE_DETAIL_INLINE u32 first_word() const { return first / word_bytes; }
  TXLANE_DETAIL_INLINE u32 end_word() const { return (end() + word_bytes - 1) / word_bytes; }
  TXLANE_DETAIL_INLINE u32 words() const { return end_word() - first_word(); }
};

/// The bits of 1 to 8 bytes of a word.
TXLANE_DETAIL_INLINE word byte_mask(u32 first, u32 count) {
  return (~word{0} >> (8 * (word_bytes - count))) << (8 * first);
}

TXLANE_DETAIL_INLINE word merged(word old, word mask, word bits) {
  return (old & ~mask) | (bits & mask);
}

/// Takes `from` out of the words that `load(index)` gives, and hands it to
/// `merge(index, mask, bits)` for the words in which it starts at byte `to`.
template <class Load, class Merge>
TXLANE_DETAIL_INLINE void move_bytes(byte_range from, Load load, u32 to, Merge merge) {
  // Whole words go several at a time, since each load may be a trip.
  constexpr u32 together = 4;
  constexpr u32 stride = together * word_bytes;
  TXLANE_DETAIL_NO_UNROLL
  for (; from.count >= stride && (from.first | to) % word_bytes == 0; to += stride) {
    word got[together];
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < together; ++i) got[i] = load(from.first_word() + i);
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < together; ++i) merge((to / word_bytes) + i, ~word{0}, got[i]);
    from = {.first = from.first + stride, .count = from.count - stride};
  }
  TXLANE_DETAIL_NO_UNROLL
  while (from.count != 0) {
    const u32 out = from.first % word_bytes;
    const u32 in = to % word_bytes;
    const u32 count = smaller(from.count, word_bytes - larger(out, in));
    merge(to / word_bytes, byte_mask(in, count), load(from.first_word()) >> (8 * out) << (8 * in));
    from = {.first = from.first + count, .count = from.count - count};
    to += count;
  }
}

/// The same into words that are filled in order, and have had no value. The bytes after the last
/// mean nothing.
template <class Load>
TXLANE_DETAIL_INLINE void extract_bytes(byte_range from, Load load, word* words, u32 to = 0) {
  move_bytes(from, load, to, [&](u32 index, word mask, word bits) {
    words[index] = mask % 2 != 0 ? bits : merged(words[index], mask, bits);
  });
}

/// The same into words that no other thread uses, and whose other bytes stay.
template <class Load, class Words>
TXLANE_DETAIL_INLINE void copy_bytes(byte_range from, Load load, Words words, u32 to = 0) {
  move_bytes(from, load, to, [&](u32 index, word mask, word bits) {
    words[index] = mask == ~word{0} ? bits : merged(words[index], mask, bits);
  });
}

}  // namespace txlane::detail
