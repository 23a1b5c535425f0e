// A window transaction's log while it runs, if it is short and narrow enough for registers.
#pragma once

#include <txlane/platform/streaming.hpp>
#include <txlane/window/plan.hpp>

namespace txlane::detail {

/// As in short_log, every index is a constant once the loops are unrolled. A large window's
/// logs stream through the cache, or they would push its marks out.
class lean_log {
 public:
  struct entry {
    cell* at = nullptr;
    u32 notes = 0;  ///< 0 if there is no entry
    word before = 0;
    word after = 0;
  };

  TXLANE_DETAIL_INLINE void fetch(const window& plan, u32 position, u32 length) {
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < window::lean_entries; ++i) {
      if (i >= length) continue;
      const u32 name = plan.name_of(position, i);
      entries_[i] = {.at = plan.objects[name], .notes = plan.notes[name] & ~note::written};
      if (note::waits(entries_[i].notes)) {
        sources_[i] = plan.sources[name];
        awaited_ |= 1U << i;
        entries_[i].notes &= ~note::unknown;
      } else {
        entries_[i].before = entries_[i].after = plan.befores[name];
      }
    }
  }

  /// Whether every source has posted its value.
  TXLANE_DETAIL_INLINE bool gather(const window& plan) {
    tagged seen[window::lean_entries] = {};
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < window::lean_entries; ++i) {
      if (awaits(i)) seen[i] = load(plan.lean_post(sources_[i]));
    }
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < window::lean_entries; ++i) {
      if (!awaits(i)) continue;
      entries_[i].before = entries_[i].after = seen[i].value;
      if (seen[i].tag == plan.stamp) awaited_ &= ~(1U << i);
    }
    return awaited_ == 0;
  }

  TXLANE_DETAIL_INLINE entry find(const cell* at) const {
    entry found;
    TXLANE_DETAIL_UNROLL
    for (const entry& one : entries_) {
      if (one.at == at) found = one;
    }
    return found;
  }

  TXLANE_DETAIL_INLINE void append(u32 index, const entry& fresh) {
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < window::lean_entries; ++i) {
      if (i == index) entries_[i] = fresh;
    }
  }

  TXLANE_DETAIL_INLINE void change(const cell* at, u32 notes, word after) {
    TXLANE_DETAIL_UNROLL
    for (entry& one : entries_) {
      const bool hit = one.at == at;
      one.notes = hit ? notes : one.notes;
      one.after = hit ? after : one.after;
    }
  }

  TXLANE_DETAIL_INLINE void post(const window& plan, u32 position, bool commits) const {
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < window::lean_entries; ++i) {
      const entry& one = entries_[i];
      if ((one.notes & note::writes) == 0) continue;
      store_streaming(plan.lean_post(plan.name_of(position, i)),
                      {.tag = plan.stamp, .value = commits ? one.after : one.before});
    }
  }

  /// The first `known` entries were fetched.
  TXLANE_DETAIL_INLINE void save(const window& plan, u32 position, u32 known, bool commits) const {
    TXLANE_DETAIL_UNROLL
    for (u32 i = 0; i < window::lean_entries; ++i) {
      const entry& one = entries_[i];
      if (one.notes == 0) continue;
      const u32 name = plan.name_of(position, i);
      streaming::store(&plan.notes[name], commits ? one.notes : one.notes & ~note::written);
      if (i < known) continue;
      streaming::store(&plan.objects[name], one.at);
      streaming::store(&plan.befores[name], one.before);
    }
  }

 private:
  TXLANE_DETAIL_INLINE bool awaits(u32 i) const { return ((awaited_ >> i) & 1U) != 0; }

  entry entries_[window::lean_entries];
  u32 sources_[window::lean_entries] = {};
  u32 awaited_ = 0;
};

}  // namespace txlane::detail
