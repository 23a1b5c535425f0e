#include "window/ordered_windows.hpp"

#include <algorithm>

namespace txlane::detail {
namespace {

constexpr u32 smallest_window = 16;

/// The transactions before it are final.
u32 first_unsettled(const window_tally& found) {
  return static_cast<u32>(~found.first_unsettled >> 2U);
}

standing standing_of_first(const window_tally& found) {
  return static_cast<standing>(~found.first_unsettled & 3U);
}

}  // namespace

ordered_windows::ordered_windows(const window_batch& given)
    : windows_(given), size_(given.device->kind() == device::gpu ? 1U << 14U : 1U << 10U) {}

ordered_windows::progress ordered_windows::run(word first, word remaining, statistics& stats) {
  const auto count = static_cast<u32>(std::min<word>({size_, windows_.capacity(), remaining}));
  windows_.discover(first, count);
  if (outgrown_by_many(count) && windows_.lengthen_logs()) return {};
  if (!settle()) {
    size_ = std::max(1U, count / 2);
    return {.blocked = true};
  }

  const window_tally& found = windows_.findings();
  const u32 end = found.unsettled == 0 ? count : first_unsettled(found);
  windows_.commit(end, stats);
  const bool paid = end > 2 * smallest_window && 2 * windows_.linked() > count;
  if (end == count) {
    const bool sparse = 16 * windows_.linked() < count;
    size_ = std::max(size_, (sparse ? 8 : 2) * count);
    return {.finished = end, .paid = paid};
  }
  const standing cause = standing_of_first(found);
  if (cause == standing::outgrown && outgrown_by_many(count) && windows_.lengthen_logs())
    return {.finished = end};
  size_ = std::max(smallest_window, std::min(count / 2, 8 * (end + 1)));
  return {.finished = end, .blocked = cause != standing::due, .paid = paid};
}

/// Flows for as long as that gains more than a new window would. The first unsettled transaction
/// sees its true values, so each flow adds to its log or settles it.
bool ordered_windows::settle() {
  u32 patience = 0;
  word fewest = ~u32{0};
  for (u32 flows = 1, last_gain = 0;; ++flows) {
    if (!windows_.flow()) return false;
    const window_tally& found = windows_.findings();
    if (found.unsettled == 0 || standing_of_first(found) != standing::due) return true;
    // How long the first took shows how many objects lie behind each other.
    if (patience == 0 && first_unsettled(found) != 0) {
      patience = flows + 2;
      last_gain = flows;
    }
    if (4 * found.unsettled < 3 * fewest) {
      fewest = found.unsettled;
      last_gain = flows;
    }
    if (patience != 0 && flows >= last_gain + patience) return true;
  }
}

/// Longer logs make smaller windows, so a rare long transaction runs alone instead.
bool ordered_windows::outgrown_by_many(u32 count) const {
  return 64 * windows_.findings().outgrown > count;
}

}  // namespace txlane::detail
