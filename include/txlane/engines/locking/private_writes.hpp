// What a lost attempt in a user's GPU thread has written to objects that it does not own.
//
// It is a digital search tree of single words, whose nodes are entries of the access set:
//   seen:  | right: 24 | left: 24 | flags: 8 |
#pragma once

#include <txlane/engines/locking/access_set.hpp>

namespace txlane::detail {

class private_writes {
 public:
  /// Lays what has been written over `value`, which holds these bytes of the object.
  TXLANE_DETAIL_INLINE void overlay(access_set& set, const arena& sets, cell* at, byte_range some,
                                    word* value) const {
    for (u32 i = some.first_word(); i < some.end_word(); ++i) {
      const spot found = search(set, sets, key_of(at, i));
      if (found.node == nullptr || found.node->at != key_of(at, i)) continue;
      const u32 first = larger(some.first, i * word_bytes);
      copy_bytes(
          {first, smaller(some.end(), (i + 1) * word_bytes) - first},
          [&](u32 /*index*/) { return found.node->value; }, value, first - some.first);
    }
  }

  /// With no room for it, it is dropped, and the word reads as committed.
  TXLANE_DETAIL_INLINE void write(access_set& set, const domain& home, cell* at, u32 index,
                                  word value) {
    const spot found = search(set, home.sets, key_of(at, index));
    if (found.node != nullptr && found.node->at == key_of(at, index)) {
      found.node->value = value;
      return;
    }
    if (!set.has_room() && (set.size() >= max_objects_per_transaction || !set.grow(home, false)))
      return;
    if (found.node == nullptr) root_ = set.next_number();
    else found.node->seen |= word{set.next_number()} << found.shift;
    set.push({.at = key_of(at, index), .seen = set_entry::unshared, .value = value});
  }

  TXLANE_DETAIL_INLINE void drop() { root_ = 0; }

 private:
  /// The key's node, or else the one that it would hang from.
  struct spot {
    set_entry* node = nullptr;
    u32 shift = 0;
  };

  /// A wide object has more cells than words.
  static TXLANE_DETAIL_INLINE cell* key_of(cell* at, u32 index) { return at + index; }

  TXLANE_DETAIL_INLINE spot search(access_set& set, const arena& sets, const cell* key) const {
    spot last;
    word path = reinterpret_cast<word>(key) * 0x9e3779b97f4a7c15ULL;
    for (u32 next = root_; next != 0; path <<= 1U) {
      last = {.node = set.numbered(sets, next), .shift = (path >> 63U) != 0 ? 32U : 8U};
      next = last.node->at == key ? 0 : static_cast<u32>(last.node->seen >> last.shift) & 0xffffffU;
    }
    return last;
  }

  u32 root_ = 0;
};

}  // namespace txlane::detail
