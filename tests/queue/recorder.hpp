// Runs random pushes and pops on a queue, and records each call with the time it took.
#pragma once

#include <txlane/queue/queue.hpp>

#include "device_vector.hpp"
#include "queue/checker.hpp"

namespace txlane::test {

enum class queue_driver : std::uint8_t {
  warp,
  block,
  hybrid,
  dynamic,
  every_variant,  ///< each block takes one of the four
  cpu_groups,     ///< each CPU thread plays a warp of a few lanes
  cpu_ranges,     ///< CPU threads fill and drain a few items at a time
};

/// A fault that the recorder puts between itself and the queue, now and then.
enum class queue_fault : std::uint8_t { none, lose, repeat, reorder, say_empty, say_full };

struct queue_scenario {
  queue_driver how = queue_driver::warp;
  std::uint32_t capacity = 0;
  std::uint32_t blocks = 0;  ///< on a CPU, threads
  std::uint32_t block_lanes = 1;
  std::uint32_t steps = 0;  ///< for each lane
  queue_fault fault = queue_fault::none;
};

/// The tickets start just under their wrap. The share of pops swings, to reach both ends.
queue_history record_queue(const app::plain_device& on, const queue_scenario& chosen);

}  // namespace txlane::test
