// The cache of a GPU's small blocks.
#include "platform/small_blocks.hpp"

#include <gtest/gtest.h>

namespace txlane::detail {
namespace {

TEST(small_blocks, give_out_each_block_once_and_only_where_it_fits) {
  small_blocks cache;
  int block = 0;
  ASSERT_TRUE(cache.keep(&block, 300));
  EXPECT_EQ(cache.take(small_blocks::rounded(300) + 1), nullptr);
  EXPECT_EQ(cache.take(small_blocks::rounded(300)), &block);
  EXPECT_EQ(cache.take(300), nullptr);
}

TEST(small_blocks, hold_little_whatever_they_are_offered) {
  small_blocks cache;
  int block = 0;
  size_t held = 0;
  for (size_t bytes = 1; bytes < 1U << 24U; bytes += 1 + (bytes / 64))
    held += cache.keep(&block, bytes) ? small_blocks::rounded(bytes) : 0;
  EXPECT_GT(held, 1U << 18U);
  EXPECT_LT(held, 1U << 19U);
}

}  // namespace
}  // namespace txlane::detail
