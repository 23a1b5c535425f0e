// What an attempt has used last, so that a further access to it takes no trip to memory.
#pragma once

#include <txlane/engines/locking/access_set.hpp>

namespace txlane::detail {

/// The tokens that the directory has admitted.
class known_arrays {
 public:
  TXLANE_DETAIL_INLINE explicit known_arrays(directory all) : all_(all) {}

  /// It may miss an array that is younger than the kernel.
  TXLANE_DETAIL_INLINE bool admits(location where) {
    word& known = tokens_[where.token % count];
    if (known != where.token && all_.admits(where)) known = where.token;
    return known == where.token && where.at != nullptr;
  }

 private:
  static constexpr u32 count = 4;

  directory all_;
  word tokens_[count] = {1};  ///< each begins as one that belongs in another place
};

/// An object that an attempt owns.
struct held_object {
  cell* name = nullptr;  ///< its address in a ref
  set_entry* entry;
  word seen;  ///< as in the entry
};

/// One narrow object and two wide ones, which is what an operation on a map goes back to.
class recent_objects {
 public:
  /// For a name that is not null.
  TXLANE_DETAIL_INLINE held_object* find(const cell* name, bool wide) {
    const u32 if_wide = all_[1].name == name ? 1 : 2;
    held_object* const place = &all_[wide ? if_wide : 0];
    return place->name == name ? place : nullptr;
  }

  /// For an object that find() does not have.
  TXLANE_DETAIL_INLINE held_object* add(const held_object& one, bool wide) {
    return &(all_[wide ? last_wide_ ^= 3U : 0] = one);
  }

  TXLANE_DETAIL_INLINE void clear() {
    for (held_object& one : all_) one.name = nullptr;
  }

 private:
  held_object all_[3];
  u32 last_wide_ = 1;
};

}  // namespace txlane::detail
