// One round of a batch: what the host tells the lanes, and what they report back.
#pragma once

#include <txlane/platform/atomic.hpp>
#include <txlane/stm/domain.hpp>
#include <txlane/stm/outputs.hpp>
#include <txlane/stm/retries.hpp>

namespace txlane::detail {

/// Counters in device memory. They are never reset: the host takes differences.
struct tally {
  alignas(128) word claimed;
  alignas(128) word deferred;
  word cancels;
  word failures;
  word cut_offs;
  word aborts[abort_reasons];
};

/// A transaction that a lane has yet to finish.
struct task {
  static constexpr u32 most_losses = 255;

  word input = 0;
  u32 losses = 0;
  u32 doubts = 0;  ///< those of the losses that were to validation

  TXLANE_DETAIL_INLINE word pack() const { return (input << 12U) | (doubts << 8U) | losses; }
  static TXLANE_DETAIL_INLINE task unpack(word packed) {
    return {.input = packed >> 12U,
            .losses = static_cast<u32>(packed & most_losses),
            .doubts = static_cast<u32>(packed >> 8U) & 15U};
  }
};

/// A round's work is numbered by position: first the tasks that earlier rounds deferred, then the
/// inputs that none has started.
struct round {
  domain home;
  outputs out;
  tally* counts = nullptr;

  queue_ref<word> retries;  ///< deferred tasks; it has room for all that the lanes can hold
  word retry_count = 0;
  const u32* listed = nullptr;  ///< the inputs to run, if not all in order
  word first_input = 0;
  word positions = 0;
  word claimed_before = 0;

  u32 warp_lanes = 0;     ///< how many of a warp's lanes are used; 0 for all
  u32 chunk = 1;          ///< positions claimed at once, for each lane of a warp
  word slice = 0;         ///< nanoseconds after which lanes claim no more
  word lag = 0;           ///< for read-only transactions
  bool as_elder = false;  ///< each transaction waits to be the elder before it runs

  /// It takes the task, so call it once for a position.
  TXLANE_DETAIL_INLINE task task_at(word position) const {
    if (position < retry_count) return task::unpack(pop_retry(retries));
    const word next = first_input + (position - retry_count);
    return {.input = listed != nullptr ? listed[next] : next};
  }

  TXLANE_DETAIL_INLINE void defer(task unfinished) const {
    push_retry(retries, &counts->deferred, unfinished.pack());
  }
};

}  // namespace txlane::detail
