// The part of an access log that lives in the arena: a chain of pages, newest first.
//
// Invariant: a page's entries are touched only by the log named in its holder word. A log is named
// by its first page, which it frees last, so no two logs share a name.
#pragma once

#include <txlane/stm/cell.hpp>
#include <txlane/stm/elder.hpp>

namespace txlane::detail {

struct alignas(16) log_entry {
  // Flags, in the bits of `seen` below the version.
  static constexpr word wide = 1;
  static constexpr word written = 2;

  cell* at = nullptr;
  word seen = 0;    ///< the version at the first access, and the flags
  word before = 0;  ///< a narrow object's value at the first access
  word after = 0;   ///< and its value for this transaction now

  TXLANE_DETAIL_INLINE bool has(word flag) const { return (seen & flag) != 0; }
};

/// Takes a free page for the log named `name` (0: a new log) and returns it, or 0 if a few random
/// probes find none. Page 0 is never handed out, which keeps entry numbers above the other owners.
TXLANE_DETAIL_COLD u32 take_page(arena logs, control* shared, u32 name, u32 seed, bool elder) {
  u32 page = 0;
  const auto probe = [&](u32 number) {
    page = number & (logs.pages - 1);
    return page != 0 && compare_exchange(&logs.holders[page], 0, name != 0 ? name : page);
  };
  constexpr u32 probes = 24;
  bool found = false;
  for (u32 i = 0; i < probes && !found; ++i) found = probe(scramble(seed + (i * logs.pages)));
  if (!found && !elder) return 0;
  if (!found) wait_as_elder(shared, logs.entries, [&] { return probe(page + 1); });
  fence_acquire();  // Pairs with long_log::clear(): the last holder has done with the page.
  return page;
}

class long_log {
 public:
  TXLANE_DETAIL_INLINE bool empty() const { return name_ == 0; }

  /// The number of the next entry. A page's first entry is its link, so none is left at a boundary.
  TXLANE_DETAIL_INLINE u32 next() const { return next_; }
  TXLANE_DETAIL_INLINE bool has_room() const { return next_ % arena::page_entries != 0; }

  TXLANE_DETAIL_INLINE bool grow(const domain& home, bool elder) {
    const u32 page =
        take_page(home.logs, home.shared, name_, scramble(thread_number()) + next_, elder);
    if (page == 0) return false;
    if (empty()) name_ = page;
    const u32 link = page * arena::page_entries;
    home.logs.entries[link].seen = next_;
    next_ = link + 1;
    return true;
  }

  TXLANE_DETAIL_INLINE log_entry* push(const arena& logs, const log_entry& entry) {
    return &(logs.entries[next_++] = entry);
  }

  /// The entry that a shadow's owner field names, if it is in this log. Constant time.
  TXLANE_DETAIL_INLINE log_entry* find(const arena& logs, word owner) const {
    const word page = owner / arena::page_entries;
    if (empty() || page == 0 || load(&logs.holders[page]) != name_) return nullptr;
    return &logs.entries[owner];
  }

  template <class Visit>
  TXLANE_DETAIL_INLINE void for_each(const arena& logs, Visit visit) const {
    for (u32 end = next_; end != 0; end = end_before(logs, end)) {
      TXLANE_DETAIL_NO_UNROLL
      for (u32 i = link_of(end) + 1; i < end; ++i) visit(log_entry(logs.entries[i]));
    }
  }

  TXLANE_DETAIL_INLINE void clear(const arena& logs) {
    while (next_ != 0) {
      const u32 page = link_of(next_) / arena::page_entries;
      next_ = end_before(logs, next_);
      // Pairs with take_page(): its next holder finds no shadow or page that still names it.
      fence_release();
      store(&logs.holders[page], 0);
    }
    name_ = 0;
  }

 private:
  /// The first entry of the page whose used part stops at `end`.
  static TXLANE_DETAIL_INLINE u32 link_of(u32 end) {
    return (end - 1) / arena::page_entries * arena::page_entries;
  }
  static TXLANE_DETAIL_INLINE u32 end_before(const arena& logs, u32 end) {
    return static_cast<u32>(logs.entries[link_of(end)].seen);
  }

  u32 name_ = 0;
  u32 next_ = 0;
};

}  // namespace txlane::detail
