// The search for a round's width, against models of a device.
#include "engines/locking/admission.hpp"

#include <cmath>
#include <map>

#include <gtest/gtest.h>

namespace txlane::detail {
namespace {

constexpr round_admission::limits gpu_like{
    .most_lanes = 1U << 18U, .fewest_lanes = 4, .first_halvings = 1, .trial_nanoseconds = 200'000};

/// Each lane makes an attempt in 2 µs, and succeeds less often the more lanes there are.
round_report contended(const round_admission& width, double objects, word most = ~word{0}) {
  const word attempts = std::min<word>(width.inputs(), most);
  const double finished =
      static_cast<double>(attempts) * std::exp(-(width.lanes() - 1.0) / objects);
  return {.lanes = width.lanes(),
          .attempts = attempts,
          .losses = attempts - static_cast<word>(std::llround(finished)),
          .nanoseconds = 2000 * attempts / width.lanes()};
}

/// The share of 200 rounds' time that was spent at each width.
std::map<u32, double> time_by_width(round_admission& width, double objects) {
  std::map<u32, double> shares;
  double total = 0;
  for (int i = 0; i < 200; ++i) {
    const round_report report = contended(width, objects);
    width.observe(report);
    shares[report.lanes] += static_cast<double>(report.nanoseconds);
    total += static_cast<double>(report.nanoseconds);
  }
  for (auto& [lanes, share] : shares) share /= total;
  return shares;
}

TEST(round_admission, settles_at_the_best_width_and_follows_a_change) {
  round_admission width(gpu_like);
  EXPECT_GT(time_by_width(width, 4096)[4096], 0.95);
  EXPECT_GT(time_by_width(width, 1e9)[1U << 18U], 0.95);
  time_by_width(width, 1);
  EXPECT_TRUE(width.at_narrowest());
  EXPECT_GT(time_by_width(width, 512)[512], 0.95);
}

TEST(round_admission, finds_a_better_width_beyond_level_ground) {
  round_admission width(gpu_like);
  constexpr u32 best = 1U << 15U;
  for (int i = 0; i < 12; ++i) {
    const word attempts = width.inputs();
    const word tenths = width.lanes() == best ? 2 : 3;
    width.observe({.lanes = width.lanes(),
                   .attempts = attempts,
                   .nanoseconds = attempts * tenths * (width.lanes() < best ? 20 : 10)});
  }
  EXPECT_EQ(width.lanes(), best);
}

TEST(round_admission, comes_down_in_a_few_rounds_while_nothing_finishes) {
  round_admission width(gpu_like);
  for (int i = 0; i < 5; ++i) width.observe(contended(width, 0.01));
  EXPECT_TRUE(width.at_narrowest());
}

TEST(round_admission, keeps_its_width_after_a_tiny_hot_batch) {
  round_admission width(gpu_like);
  time_by_width(width, 4096);
  const u32 before = width.lanes();
  width.observe({.lanes = before, .attempts = 3, .losses = 3, .nanoseconds = 10'000});
  EXPECT_EQ(width.lanes(), before);
}

TEST(round_admission, keeps_up_with_a_container_that_fills) {
  round_admission width(gpu_like);
  word entries = 1;
  word nanoseconds = 0;
  while (entries < 1U << 24U) {
    const round_report report = contended(width, 4 + (static_cast<double>(entries) / 16));
    width.observe(report);
    entries += report.attempts - report.losses;
    nanoseconds += report.nanoseconds;
  }
  // A single long round at each width would take over 6 ms.
  EXPECT_LT(nanoseconds, 10'000'000);
}

TEST(round_admission, keeps_up_where_narrow_rounds_wait_and_do_not_lose) {
  constexpr u32 waiting_lanes = 2048;
  round_admission width(gpu_like);
  word entries = 1;
  word nanoseconds = 0;
  while (entries < 1U << 24U) {
    round_report report = contended(width, entries < 1U << 19U ? 2000 : 1e9);
    report.nanoseconds *= 16;
    if (report.lanes <= waiting_lanes) report.losses = 0;
    width.observe(report);
    entries += report.attempts - report.losses;
    nanoseconds += report.nanoseconds;
  }
  // At that width the contention passes after 8 ms, and the whole would take 260.
  EXPECT_LT(nanoseconds, 30'000'000);
}

TEST(round_admission, widens_again_on_rounds_that_are_too_short_to_time) {
  round_admission width(gpu_like);
  for (int i = 0; i < 5; ++i) width.observe(contended(width, 0.01));
  for (int i = 0; i < 20; ++i) width.observe(contended(width, 1e9, word{4} * width.lanes()));
  EXPECT_EQ(width.lanes(), 1U << 17U);
}

}  // namespace
}  // namespace txlane::detail
