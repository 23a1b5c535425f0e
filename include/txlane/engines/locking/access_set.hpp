// The objects that an attempt has touched: the first in its thread's own memory, and the rest in a
// chain of the arena's pages, newest first.
//
// Invariant: a page's entries are touched only by the set named in its holder word. A set is named
// by its first page, which it frees last, so no two sets share a name.
#pragma once

#include <txlane/engines/locking/irrevocable.hpp>

namespace txlane::detail {

struct set_entry {
  // Flags, in the bits of `seen` below the version.
  static constexpr word wide = 1;
  static constexpr word written = 2;
  static constexpr word unshared = 4;  ///< a node of `private_writes`, and no object

  cell* at;
  word seen;   ///< the version at the first access, and the flags
  word value;  ///< a narrow object's, for this transaction now

  TXLANE_DETAIL_INLINE bool has(word flag) const { return (seen & flag) != 0; }
};

/// Entries have numbers, so that a shadow's owner field leads to its entry in constant time.
class access_set {
 public:
  /// Lower numbers are those of `shadow`.
  static constexpr u32 first_number = 2;

  /// A GPU thread's stack is 1 KiB unless its program asks for more, and the body needs some too.
  static constexpr u32 near_entries = 16;
  struct near_room {
    set_entry entries[near_entries];
  };

  TXLANE_DETAIL_INLINE explicit access_set(near_room& room)
      : near_(room.entries), next_(room.entries) {}

  TXLANE_DETAIL_INLINE u32 size() const { return number_ - skipped_; }
  TXLANE_DETAIL_INLINE bool has_room() const { return number_ != end_; }
  TXLANE_DETAIL_INLINE u32 next_number() const { return number_; }

  /// False if a few random probes find no free page. The irrevocable transaction waits for one.
  TXLANE_DETAIL_INLINE bool grow(const domain& home, bool irrevocable) {
    const arena& sets = home.sets;
    u32 page = 0;
    const auto probe = [&](u32 number) {
      page = number & (sets.pages - 1);
      return page >= first_page &&
             compare_exchange(&sets.holders[page], 0, name_ != 0 ? name_ : page);
    };
    constexpr u32 probes = 24;
    const u32 seed = scramble(thread_number()) + number_;
    bool found = false;
    TXLANE_DETAIL_NO_UNROLL
    for (u32 i = 0; i < probes && !found; ++i) found = probe(scramble(seed + (i * sets.pages)));
    if (!found && !irrevocable) return false;
    if (!found) wait_irrevocably(home.shared, sets.entries, [&] { return probe(page + 1); });
    fence_acquire();  // Pairs with give_back(): the last holder has done with the page.
    // A page's first entry is its link.
    const u32 link = page * arena::page_entries;
    const u32 known = size();
    sets.entries[link].seen = far_end();
    if (name_ == 0) name_ = page;
    number_ = link + 1;
    next_ = sets.entries + number_;
    skipped_ = number_ - known;
    end_ = number_ + smaller(arena::page_entries - 1, max_objects_per_transaction - known);
    return true;
  }

  TXLANE_DETAIL_INLINE set_entry* push(const set_entry& entry) {
    set_entry* made = next_++;
    ++number_;
    *made = entry;
    return made;
  }

  TXLANE_DETAIL_INLINE set_entry* numbered(const arena& sets, u32 number) {
    return number < first_number + near_entries ? &near_[number - first_number]
                                                : &sets.entries[number];
  }

  /// The entry of an object whose shadow has this owner, if the owner is this set.
  TXLANE_DETAIL_INLINE set_entry* find(const arena& sets, const cell* at, word owner) {
    const auto number = static_cast<u32>(owner);
    if (number - first_number < smaller(size(), near_entries)) {
      set_entry& near = near_[number - first_number];
      return near.at == at && !near.has(set_entry::unshared) ? &near : nullptr;
    }
    const u32 page = number / arena::page_entries;
    if (name_ == 0 || page < first_page || load(&sets.holders[page]) != name_) return nullptr;
    return &sets.entries[number];
  }

  template <class Visit>
  TXLANE_DETAIL_INLINE void for_each(const arena& sets, Visit visit) {
    for_each_stretch(sets, [&](set_entry* first, set_entry* last) {
      TXLANE_DETAIL_NO_UNROLL
      for (; first != last; ++first) visit(*first);
    });
  }

  /// Entries have mostly left the L1 cache, so it starts loading each well before its turn.
  template <class Visit>
  TXLANE_DETAIL_INLINE void for_each_copy(const arena& sets, Visit visit) {
    for_each_stretch(sets, [&](const set_entry* first, const set_entry* last) {
      constexpr u32 together = TXLANE_DETAIL_ON_GPU ? 4 : 1;
      TXLANE_DETAIL_NO_UNROLL
      for (auto left = static_cast<u32>(last - first); left != 0; left -= smaller(left, together)) {
        set_entry copies[together];
        TXLANE_DETAIL_UNROLL
        for (u32 i = 0; i < together; ++i) copies[i] = (last - left)[smaller(i, left - 1)];
        TXLANE_DETAIL_UNROLL
        for (u32 i = 0; i < together; ++i) {
          if (i < left) visit(copies[i]);
        }
      }
    });
  }

  /// The set is not used again.
  TXLANE_DETAIL_INLINE void give_back(const arena& sets) const {
    if (name_ == 0) return;
    fence_release();  // Pairs with grow(): a page's next holder finds no shadow that names it.
    for (u32 end = number_; end != 0;) {
      const u32 page = link_of(end) / arena::page_entries;
      end = end_before(sets, end);
      if (end == 0) fence_release();  // Nor does it find a page that has the name still.
      store(&sets.holders[page], 0);
    }
  }

 private:
  static constexpr u32 first_page = 2;
  static_assert(first_number + near_entries <= first_page * arena::page_entries);

  template <class Visit>
  TXLANE_DETAIL_INLINE void for_each_stretch(const arena& sets, Visit visit) {
    set_entry* first = near_;
    set_entry* last = near_ + smaller(size(), near_entries);
    for (u32 end = far_end();; end = end_before(sets, end)) {
      visit(first, last);
      if (end == 0) return;
      first = &sets.entries[link_of(end) + 1];
      last = sets.entries + end;
    }
  }

  TXLANE_DETAIL_INLINE u32 far_end() const { return name_ != 0 ? number_ : 0; }

  /// The first entry of the page whose used part stops at `end`.
  static TXLANE_DETAIL_INLINE u32 link_of(u32 end) {
    return (end - 1) / arena::page_entries * arena::page_entries;
  }
  static TXLANE_DETAIL_INLINE u32 end_before(const arena& sets, u32 end) {
    return static_cast<u32>(sets.entries[link_of(end)].seen);
  }

  set_entry* near_;
  set_entry* next_;
  u32 number_ = first_number;              ///< of the next entry
  u32 end_ = first_number + near_entries;  ///< of the room that it has
  u32 skipped_ = first_number;
  u32 name_ = 0;
};

}  // namespace txlane::detail
