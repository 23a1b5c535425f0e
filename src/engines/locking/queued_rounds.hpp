// A whole batch as rounds that are queued on a stream, with no wait on the host.
//
// A large batch begins with a fixed number of ordinary rounds, each on the losers of the one
// before. A last round ends whatever is left. A small batch is that one launch alone.
#pragma once

#include "engines/locking/rounds.hpp"

namespace txlane::detail {

/// In device memory. A replay clears it, and for any other batch it must be zero.
struct queued_counts {
  static constexpr u32 most_rounds = 6;

  tally all;
  word losers[most_rounds];
};

struct queued_orders {
  /// A last round may have 32 lanes for each.
  static constexpr size_t most_inputs = size_t{1} << 26U;

  queued_counts* counts = nullptr;
  u32* lists = nullptr;  ///< room for list_items()
  closing close;
  bool replayed = false;  ///< the rounds may run at any time, beside other batches
  bool skips_short = false;
  bool spreads = false;

  static size_t list_items(const batch& work);
};

/// The arena must exist already.
void queue_rounds(site& at, locking_memory& memory, const queued_orders& told);

}  // namespace txlane::detail
