// Shortest paths from one source: work queues drive the search, and transactions set the labels.
#pragma once

#include <bit>
#include <cstdint>

#include <txlane/runtime/array.hpp>

#include "device_vector.hpp"
#include "job.hpp"
#include "sssp/graph.hpp"
#include "totals.hpp"

namespace txlane::app {

/// What is known of the way to one vertex. The two always change together.
struct label {
  length distance = unreachable;
  vertex predecessor = no_vertex;
};

TXLANE_FN inline length add_lengths(length a, length b, bool real) {
  if (!real) return a < too_long - b ? a + b : too_long;
  return std::bit_cast<length>(std::bit_cast<double>(a) + std::bit_cast<double>(b));
}

struct device_graph {
  device_graph(const plain_device& where, const graph& source);

  plain_device on;
  device_vector<std::uint64_t> offsets;
  device_vector<vertex> targets;
  device_vector<length> lengths;
  bool real;
  length stride;  ///< how far the search's horizon moves at a time
};

struct shortest_paths {
  array<label> labels;
  std::uint64_t rounds = 0;
  totals work;
  std::uint64_t sweeps = 0;  ///< searches of all vertices, for those that a full queue turned away
};

inline constexpr std::size_t largest_work_queue = std::size_t{1} << 23U;

/// The leader searches. The other processes only hold their share of the labels, and need no graph.
shortest_paths solve(const job& team, runtime& rt, const device_graph& roads, vertex source,
                     std::size_t queue_capacity = largest_work_queue);

}  // namespace txlane::app
