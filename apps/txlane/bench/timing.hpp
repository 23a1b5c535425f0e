// How every engine is timed.
#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <cstdint>
#include <utility>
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

/// Calls `run`, which times and checks, `count` times after the run that was `first`.
template <class Run>
measurement median_after(const measurement& first, std::size_t count, Run run) {
  std::vector<measurement> runs(count);
  std::ranges::generate(runs, run);
  std::ranges::sort(runs, {}, &measurement::seconds);
  measurement median = runs[runs.size() / 2];
  median.details.insert(median.details.end(), {{"fastest_seconds", runs.front().seconds},
                                               {"slowest_seconds", runs.back().seconds},
                                               {"warm_up_seconds", first.seconds},
                                               {"runs", count}});
  runs.push_back(first);
  for (const measurement& each : runs) {
    if (!each.fault.empty()) median.fault = each.fault;
  }
  return median;
}

/// The same, after one run to warm up.
template <class Run>
measurement median_of_runs(Run run, std::size_t count = 5) {
  return median_after(run(), count, run);
}

/// The same for `run(ops)`, whose state lives on. Engines differ by a factor of thousands, so
/// unless the point gives the operations, the warm-up raises them until a run is long enough. It
/// then goes on, within reason, until `steady_after` have run in all.
template <class Run>
measurement median_of_sized_runs(const bench_point& point, double steady_after,
                                 std::size_t request_size, Run run) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 30U;
  const std::uint64_t most =
      std::min<std::uint64_t>(1U << 26U, std::bit_floor(most_bytes / request_size));
  std::uint64_t ops = point.ops != 0 ? point.ops : 1024;
  measurement last;
  measurement previous;
  double warm_ops = 0;
  double spent = 0;
  double last_rate = 0;
  for (bool first = true;; first = false) {
    previous = std::exchange(last, run(ops));
    if (!previous.fault.empty()) last.fault = previous.fault;
    warm_ops += static_cast<double>(ops);
    const double took = point.team.share(last.seconds);
    spent += took;
    if (point.ops != 0) break;
    if (first) continue;  // It loaded the kernels.
    // A run that is bound by one transaction's latency gets much faster with more operations.
    const double rate = static_cast<double>(ops) / took;
    const bool gaining = rate > 1.5 * std::exchange(last_rate, rate) && took < 3 * point.seconds;
    if (ops < most && (took < point.seconds / 2 || gaining))
      ops = std::min(most, ops * (took < point.seconds / 4 || gaining ? 4 : 2));
    else if (warm_ops >= steady_after || spent > 20 * point.seconds) break;
  }
  // A run that is far too long at any size varies little, and one longer still is not repeated.
  const double length = point.ops == 0 ? point.team.share(last.seconds) / point.seconds : 1;
  measurement median;
  if (length > 20) {
    warm_ops -= static_cast<double>(ops);
    median = median_after(previous, 1, [&] { return last; });
  } else {
    median = median_after(last, length > 4 ? 1 : point.runs, [&] { return run(ops); });
  }
  median.ops = ops;
  median.details.emplace_back("warm_up_ops", warm_ops);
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
