// Generations that are queued ahead on the stream, with no wait on the host between them.
//
// Each is a round of the locking engine and a kernel that gathers the next one's tasks, among them
// its losers. Both are ordinary grids, sized by a bound, and read their count in device memory.
// Once a generation is empty or beyond the bound, the later ones do nothing.
#pragma once

#include "runtime/engines.hpp"
#include "runtime/tasks/mover.hpp"

namespace txlane::detail {

struct stretch_report {
  word generations = 0;
  word attempts = 0;
  word losses = 0;  ///< apart from those that only needed another kernel or a larger container
  word unfinished = 0;
  shares sent;
  status failure = status::committed;  ///< that of any task that has failed
};

/// For unordered tasks on one rank. It does not promise that any task ends.
class stretch_driver {
 public:
  stretch_driver(site& at, engine_state& engines, task_layout layout);

  /// The most tasks in a generation.
  word capacity() const { return site_->on_gpu() ? 1U << 18U : 1U << 15U; }

  /// Runs the near tasks and their successors. If they begin within `allowed` it stops when they
  /// are more. No oversized task may be waiting.
  stretch_report run(const destinations& lists, word allowed);

 private:
  void start_round(round plan, u32 generation, word expected);
  void prepare_next(const stretch_report& made, word escalations);

  site* site_;
  locking_memory* memory_;
  spreading* order_;
  task_layout layout_;
  scratch counts_;
  scratch statuses_;
  scratch results_;
  scratch far_;
  std::array<scratch, 2> near_;
  u32 length_ = 2;
  u32 general_every_ = 0;  ///< one round in so many has the general kernel; 0 for none
  u32 stretches_ = 0;
};

}  // namespace txlane::detail
