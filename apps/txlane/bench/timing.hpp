// How every engine is timed.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <vector>

#include "bench/workload.hpp"

namespace txlane::app {

/// By the host's clock, so launching and waiting count.
template <class Work>
double seconds_of(Work work) {
  const auto began = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - began).count();
}

/// Calls `run`, which resets, times and checks, once to warm up and five times to count.
template <class Run>
measurement median_of_runs(Run run) {
  const measurement first = run();
  std::vector<measurement> runs(5);
  std::ranges::generate(runs, run);
  std::ranges::sort(runs, {}, &measurement::seconds);
  measurement median = runs[runs.size() / 2];
  median.details.insert(median.details.end(), {{"fastest_seconds", runs.front().seconds},
                                               {"slowest_seconds", runs.back().seconds},
                                               {"warm_up_seconds", first.seconds}});
  runs.push_back(first);
  for (const measurement& each : runs) {
    if (!each.fault.empty()) median.fault = each.fault;
  }
  return median;
}

/// The launch size at which `rate_at(lanes)` is highest, among `most` and three quarters of it,
/// each halved any number of times. It climbs from the smallest and stops when well past the peak,
/// where a contended lock gets very slow.
template <class RateAt>
std::uint32_t best_lanes(std::uint32_t fewest, std::uint32_t most, RateAt rate_at) {
  std::vector<std::uint32_t> sizes;
  for (std::uint32_t lanes = most; lanes >= fewest; lanes /= 2) {
    sizes.push_back(lanes);
    if (lanes >= 4 * fewest) sizes.push_back(lanes / 4 * 3);
  }
  std::ranges::reverse(sizes);
  std::uint32_t best = most;
  double best_rate = 0;
  for (const std::uint32_t lanes : sizes) {
    const double rate = std::max(rate_at(lanes), rate_at(lanes));
    if (rate < best_rate / 2) break;
    if (rate > best_rate) best = lanes;
    best_rate = std::max(best_rate, rate);
  }
  return best;
}

}  // namespace txlane::app
