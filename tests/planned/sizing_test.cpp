// The room and the count of a program's epochs, on made-up findings.
#include "engines/planned/sizing.hpp"

#include <gtest/gtest.h>

namespace txlane::detail {
namespace {

epoch_sizing for_a_gpu() { return {true, 132, 0}; }

void need_words(epoch_sizing& sizing, word words) {
  findings found{};
  found.words_ran_out = 1;
  found.wanted_words = words;
  ASSERT_TRUE(sizing.grow(found));
}

/// The epochs that use this many words before the room shrinks.
int epochs_until_smaller(epoch_sizing& sizing, word words) {
  findings listing{};
  listing.most_words = words;
  const u32 before = sizing.value_words();
  int epochs = 0;
  for (; sizing.value_words() == before && epochs < 1000; ++epochs) sizing.note_use(listing);
  return epochs;
}

TEST(epoch_sizing, gives_up_room_soon_but_ever_later_if_it_was_needed_after_all) {
  epoch_sizing sizing = for_a_gpu();
  need_words(sizing, 800);
  EXPECT_EQ(epochs_until_smaller(sizing, 320), 2);
  EXPECT_EQ(sizing.value_words(), 360);
  EXPECT_EQ(epochs_until_smaller(sizing, 320), 1000);
  need_words(sizing, 800);
  EXPECT_EQ(epochs_until_smaller(sizing, 320), 8);
}

TEST(epoch_sizing, shrinks_for_a_deep_chain_only_if_that_is_news) {
  epoch_sizing sizing = for_a_gpu();
  EXPECT_FALSE(sizing.shrink_for_chain(16'384, 100, false));
  EXPECT_TRUE(sizing.shrink_for_chain(16'384, 4096, false));
  EXPECT_EQ(sizing.count(), 512);
  for (u32 count = 512; count <= 65'536; count *= 4)
    EXPECT_FALSE(sizing.shrink_for_chain(count, count / 4, false));
}

}  // namespace
}  // namespace txlane::detail
