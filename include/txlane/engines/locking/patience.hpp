// How long an attempt goes on looking at an object that another owns.
//
// Invariant: every wait ends after a bounded number of looks.
#pragma once

#include <txlane/core/cell.hpp>
#include <txlane/platform/thread.hpp>

namespace txlane::detail {

class patience {
 public:
  static constexpr u32 most_looks = 8192;
  /// They take about twice as long as the attempt took to get an object.
  static constexpr u32 looks_for_an_object = 12;
  /// After this many commits of others, the object is too hot for rounds.
  static constexpr word most_turns = 8;

  TXLANE_DETAIL_INLINE explicit patience(u32 looks) : looks_(looks) {}

  /// For an attempt that has a warp to itself, so that its wait stops no other lane. In a cycle of
  /// waits, the one with the fewest objects gives way. One with none keeps nobody waiting.
  static TXLANE_DETAIL_INLINE patience in_own_warp(u32 objects, word entry) {
    patience made(objects == 0 ? most_looks : smaller(objects * looks_for_an_object, most_looks));
    made.queues_ = objects == 0;
    made.first_seen_ = entry;
    return made;
  }

  /// After a look that has found this shadow.
  TXLANE_DETAIL_INLINE bool lasts(word entry) {
    constexpr word nap_nanoseconds = 256;
    if (looks_ == 0) return false;
    --looks_;
    if (!queues_) return true;
    pause(nap_nanoseconds);
    return shadow::lag(first_seen_, entry) <= most_turns;
  }

 private:
  u32 looks_;
  bool queues_ = false;
  word first_seen_ = 0;
};

}  // namespace txlane::detail
