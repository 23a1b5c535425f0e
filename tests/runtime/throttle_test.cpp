// The search for a round's width, against models of a device.
#include "runtime/throttle.hpp"

#include <cmath>
#include <functional>
#include <map>

#include <gtest/gtest.h>

namespace txlane::detail {
namespace {

constexpr word trial = 200'000;
constexpr word plenty = word{1} << 40U;

/// Each lane makes an attempt in 2 µs, and succeeds less often the more lanes there are.
round_report contended(pace run, double objects) {
  const double attempts = run.lanes * static_cast<double>(run.slice) / 2000;
  const double finished = attempts * std::exp(-(run.lanes - 1.0) / objects);
  return {.lanes = run.lanes,
          .finished = static_cast<word>(finished),
          .aborts = static_cast<word>(attempts - finished),
          .nanoseconds = run.slice};
}

/// The share of 200 rounds' time that was spent at each width.
std::map<u32, double> time_by_width(throttle& width, double objects) {
  std::map<u32, double> shares;
  double total = 0;
  for (int i = 0; i < 200; ++i) {
    const pace run = width.next(plenty);
    width.observe(contended(run, objects));
    shares[run.lanes] += static_cast<double>(run.slice);
    total += static_cast<double>(run.slice);
  }
  for (auto& [lanes, share] : shares) share /= total;
  return shares;
}

TEST(throttle, settles_at_the_best_width_and_follows_a_change) {
  throttle width(1U << 18U, 2, trial);
  EXPECT_GT(time_by_width(width, 4096)[4096], 0.95);
  EXPECT_GT(time_by_width(width, 1e9)[1U << 18U], 0.95);
  EXPECT_GT(time_by_width(width, 1)[1], 0.95);
  EXPECT_GT(time_by_width(width, 512)[512], 0.95);
}

TEST(throttle, comes_down_to_one_lane_while_nothing_finishes) {
  for (const word remaining : {plenty, word{1000}, word{2}}) {
    throttle width(1U << 18U, 0, trial);
    for (int i = 0; i < 10; ++i)
      width.observe(
          {.lanes = width.next(remaining).lanes, .finished = 0, .aborts = 8, .nanoseconds = 10});
    EXPECT_EQ(width.next(remaining).lanes, 1) << remaining;
  }
}

TEST(throttle, comes_down_when_lanes_only_sit_out) {
  throttle width(1U << 18U, 0, trial);
  width.observe({.lanes = 2, .finished = 0, .aborts = 0, .nanoseconds = 10});
  EXPECT_EQ(width.next(2).lanes, 1);
}

TEST(throttle, forgets_a_jam_at_the_end_of_a_batch) {
  throttle width(1U << 18U, 2, trial);
  width.observe({.lanes = 2, .finished = 0, .aborts = 16, .nanoseconds = 10});
  width.begin_batch();
  EXPECT_EQ(width.next(plenty).lanes, 1U << 16U);
}

TEST(throttle, spreads_a_narrow_round_over_the_warps_that_fit) {
  const throttle width(100 * 512, 0, trial);
  EXPECT_EQ(width.warp_lanes(100 * 512, 100), 0);
  EXPECT_EQ(width.warp_lanes(100 * 256, 100), 16);
  EXPECT_EQ(width.warp_lanes((100 * 16) + 1, 100), 2);
  EXPECT_EQ(width.warp_lanes(1, 100), 1);
  // Here the limit on blocks comes first.
  EXPECT_EQ(throttle(100 * 2048, 0, trial).warp_lanes(100 * 64, 100), 2);
}

}  // namespace
}  // namespace txlane::detail
