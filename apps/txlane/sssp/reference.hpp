// Serial Dijkstra, and the check of any shortest paths against it.
#pragma once

#include <string>
#include <vector>

#include "sssp/solver.hpp"

namespace txlane::app {

/// With a binary heap.
std::vector<label> dijkstra(const graph& roads, vertex source);

/// What is wrong with `found`, or nothing: its distances must equal `expected`, and its
/// predecessors must form a tree of edges whose lengths add up to them.
std::string find_fault(const graph& roads, vertex source, const std::vector<label>& expected,
                       const std::vector<label>& found);

}  // namespace txlane::app
