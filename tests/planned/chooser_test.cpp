// The choice between rounds and epochs, on made-up timings.
#include "runtime/chooser.hpp"

#include <gtest/gtest.h>

namespace txlane::detail {
namespace {

/// The share of 5,000 equal spells that ran in epochs.
double share_of_epochs(chooser& way, word by_rounds, word by_epochs) {
  int planned = 0;
  for (int spell = 0; spell < 5000; ++spell) {
    planned += way.plans() ? 1 : 0;
    way.observe(way.plans() ? by_epochs : by_rounds, 500);
  }
  return planned / 5000.0;
}

TEST(chooser, keeps_to_the_faster_way_and_follows_a_change) {
  for (const bool epochs_first : {false, true}) {
    chooser way(epochs_first, 1000);
    EXPECT_GT(share_of_epochs(way, 10, 20), 0.9);
    EXPECT_LT(share_of_epochs(way, 30, 20), 0.1);
    EXPECT_GT(share_of_epochs(way, 0, 20), 0.9);
  }
}

TEST(chooser, seldom_tries_a_way_that_lost_by_far) {
  chooser close(true, 1000);
  chooser far(true, 1000);
  EXPECT_LT(share_of_epochs(close, 500, 1000), 0.98);
  EXPECT_GT(share_of_epochs(far, 1, 1000), 0.99);
  EXPECT_LT(share_of_epochs(far, 1000, 1), 0.1);
}

TEST(rescues, rest_after_an_epoch_that_was_slower_than_rounds) {
  rescue_record rescues;
  rescues.note_epoch(10, 5000, 0.1);
  EXPECT_TRUE(rescues.allowed()) << "the first is slow anyway";
  rescues.note_epoch(200, 1000, 0.1);
  rescues.note_epoch(0, 1000, 0);
  EXPECT_TRUE(rescues.allowed());
  rescues.note_epoch(10, 1100, 0.1);
  rescues.note_round(10'000);
  EXPECT_FALSE(rescues.allowed());
  rescues.note_round(10'000);
  EXPECT_TRUE(rescues.allowed());
}

}  // namespace
}  // namespace txlane::detail
