// Moves tasks between piles in their order, so that every device makes the same piles.
#pragma once

#include <vector>

#include "engines/planned/planning.hpp"
#include "runtime/tasks/pile.hpp"
#include "runtime/tasks/routing.hpp"

namespace txlane::detail {

/// Where the tasks go that a launch has left or pushed.
struct destinations {
  word horizon;  ///< the highest key that is near
  pile* near;
  pile* far;
  pile* oversized = nullptr;
};

/// Each call has done with its source when it returns.
class task_mover {
 public:
  task_mover(const site& at, task_layout layout) : site_(&at), layout_(layout) {}

  void add_seeds(const batch& seeds, pile& to);
  /// The rooms of the oversized ones start at the spill area's first entry.
  shares gather(const tried_tasks& from, u32 count, const destinations& to);
  void split(const pile& from, const destinations& to);
  /// The keys of some of its entries, in ascending order.
  std::vector<word> sample(const pile& from);

 private:
  const site* site_;
  task_layout layout_;
  scratch ends_;
  scratch temporary_;
  u32 samples_taken_ = 0;
};

}  // namespace txlane::detail
