// The choice between rounds and windows, on made-up timings.
#include "runtime/chooser.hpp"

#include <gtest/gtest.h>

namespace txlane::detail {
namespace {

/// The share of 5,000 equal spells that ran in windows.
double share_of_windows(chooser& way, word by_rounds, word by_windows) {
  int windowed = 0;
  for (int spell = 0; spell < 5000; ++spell) {
    windowed += way.windows() ? 1 : 0;
    way.observe(way.windows() ? by_windows : by_rounds, 500);
  }
  return windowed / 5000.0;
}

TEST(chooser, keeps_to_the_faster_way_and_follows_a_change) {
  for (const bool windows_first : {false, true}) {
    chooser way(windows_first, 1000);
    EXPECT_GT(share_of_windows(way, 10, 20), 0.9);
    EXPECT_LT(share_of_windows(way, 30, 20), 0.1);
    EXPECT_GT(share_of_windows(way, 0, 20), 0.9);
  }
}

TEST(chooser, seldom_tries_a_way_that_lost_by_far) {
  chooser close(true, 1000);
  chooser far(true, 1000);
  EXPECT_LT(share_of_windows(close, 500, 1000), 0.98);
  EXPECT_GT(share_of_windows(far, 1, 1000), 0.99);
  EXPECT_LT(share_of_windows(far, 1000, 1), 0.1);
}

}  // namespace
}  // namespace txlane::detail
