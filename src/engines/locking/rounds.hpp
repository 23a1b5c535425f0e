// The host's side of the locking engine: its memory, and one round at a time.
#pragma once

#include <txlane/engines/locking/round.hpp>

#include "core/site.hpp"

namespace txlane::detail {

/// What the engine keeps from batch to batch.
class locking_memory {
 public:
  /// Before any batch, since pinning memory might wait for a kernel that waits for the batch.
  void prepare(backend& device);
  /// The arena is made when first needed: only the general attempt has long access sets.
  arena arena_on(const std::shared_ptr<backend>& device, stream queue);
  tally* counts_on(const std::shared_ptr<backend>& device, stream queue);

 private:
  friend class round_driver;

  std::shared_ptr<word> alarm_;  ///< in host memory that the device writes
  bool counts_are_zero_ = false;
  bool quiet_ = true;  ///< all of the last small batch committed at once
  buffer entries_;
  buffer holders_;
  buffer counts_;
};

enum class round_kind : unsigned char { reads_at_rest, short_updates, general };

struct round_orders {
  round_kind kind = round_kind::general;
  u32 lanes = 0;  ///< about how many run at a time; 0 for all that fit, and 1 runs them in order
  bool irrevocable = false;
};

class round_driver {
 public:
  round_driver(site& at, locking_memory& memory) : site_(&at), memory_(&memory) {}

  u32 resident_lanes(round_kind kind) const;
  /// `round_orders::lanes`, narrowed until each has a warp to itself.
  u32 lanes_that_can_wait(u32 lanes) const;

  /// Gives each input an attempt, and counts them. A lone lane may stop early, and `inputs` then
  /// ends with the last that it began. The `retried` go to the end of a ring.
  tally run(round_orders told, selection& inputs, causes retried = causes({}), ring_tail to = {});

  // The first half of run(), for a round that nobody waits for.
  round plan_for(round_orders told, const selection& inputs, tally* counts) const;
  void start(round_orders told, const round& plan) const;

  /// After run(), appends those of its inputs that are `wanted` to a list.
  void move(const selection& inputs, const tally& found, causes wanted, worklist& to) const;

 private:
  const kernel& kernel_for(round_kind kind) const;
  launch_shape shape_for(round_orders told, u32 count) const;

  site* site_;
  locking_memory* memory_;
};

}  // namespace txlane::detail
