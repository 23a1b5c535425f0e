// Every wait for an owner ends.
#include <gtest/gtest.h>

#include <txlane/engines/locking/patience.hpp>

namespace txlane::detail {
namespace {

/// While `commits` others get the object between two looks.
u32 looks_of(patience left, word commits = 0) {
  u32 looks = 0;
  for (word entry = 0; left.lasts(entry += commits * shadow::one_version);) ++looks;
  return looks;
}

TEST(patience, grows_with_what_an_attempt_would_lose_up_to_a_bound) {
  EXPECT_EQ(looks_of(patience(0)), 0);
  EXPECT_EQ(looks_of(patience(2)), 2);
  EXPECT_LT(looks_of(patience::in_own_warp(1, 0)), looks_of(patience::in_own_warp(2, 0)));
  EXPECT_EQ(looks_of(patience::in_own_warp(1U << 18U, 0)), patience::most_looks);
}

TEST(patience, lets_an_attempt_with_no_object_queue_behind_only_a_few_others) {
  EXPECT_EQ(looks_of(patience::in_own_warp(0, 0)), patience::most_looks);
  EXPECT_EQ(looks_of(patience::in_own_warp(0, 0), 1), patience::most_turns);
}

}  // namespace
}  // namespace txlane::detail
