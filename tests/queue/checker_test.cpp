// The queue's two checkers, on written histories and against each other.
#include "queue/checker.hpp"

#include <deque>
#include <random>

#include <gmock/gmock.h>

namespace txlane::test {
namespace {

using enum queue_call::answer;
using ::testing::StartsWith;

std::string verdict(std::size_t capacity, const std::vector<queue_call>& calls) {
  const queue_history history{.capacity = capacity, .calls = calls};
  std::string fault = find_queue_fault(history);
  EXPECT_EQ(has_linear_order(history), fault.empty()) << fault;
  return fault;
}

// NOLINTBEGIN(modernize-use-designated-initializers): each call is {answer, value, began, ended}.
TEST(queue_checker, accepts_what_overlap_explains) {
  EXPECT_EQ(
      verdict(2, {{pushed, 1, 1, 4}, {pushed, 2, 2, 3}, {popped, 2, 5, 6}, {popped, 1, 7, 8}}), "");
  EXPECT_EQ(verdict(1, {{pushed, 1, 1, 6}, {empty, 0, 2, 3}, {full, 0, 4, 5}, {popped, 1, 7, 8}}),
            "");
}

TEST(queue_checker, names_each_kind_of_fault) {
  EXPECT_THAT(verdict(2, {{popped, 1, 1, 2}, {pushed, 1, 3, 4}}), StartsWith("popped before"));
  EXPECT_THAT(verdict(2, {{pushed, 1, 1, 2}, {popped, 1, 3, 4}, {popped, 1, 5, 6}}),
              StartsWith("popped twice"));
  EXPECT_THAT(verdict(2, {{pushed, 1, 1, 2}}), StartsWith("lost"));
  EXPECT_THAT(
      verdict(2, {{pushed, 1, 1, 2}, {pushed, 2, 3, 4}, {popped, 2, 5, 6}, {popped, 1, 7, 8}}),
      StartsWith("out of order"));
  EXPECT_THAT(
      verdict(1, {{pushed, 1, 1, 2}, {pushed, 2, 3, 4}, {popped, 1, 5, 6}, {popped, 2, 7, 8}}),
      StartsWith("over capacity"));
  EXPECT_THAT(verdict(2, {{pushed, 1, 1, 2}, {full, 0, 3, 4}, {popped, 1, 5, 6}}),
              StartsWith("falsely full"));
}

TEST(queue_checker, refuses_an_empty_that_only_two_items_together_rule_out) {
  EXPECT_THAT(verdict(2, {{pushed, 1, 1, 2},
                          {empty, 0, 3, 8},
                          {pushed, 2, 4, 5},
                          {popped, 1, 6, 7},
                          {popped, 2, 9, 10}}),
              StartsWith("falsely empty"));
}
// NOLINTEND(modernize-use-designated-initializers)

/// A serial run, with the calls then stretched and shifted so that some no longer explain it.
queue_history shaken_history(std::size_t capacity, std::mt19937& random) {
  queue_history history{.capacity = capacity, .calls = {}};
  std::deque<std::uint32_t> items;
  for (std::uint32_t i = 0; i < 8 || !items.empty(); ++i) {
    const std::uint64_t start = (std::uint64_t{i} * 4) + (random() % 12);
    queue_call call{
        .value = i, .began = (start * 64) + i, .ended = ((start + (random() % 10)) * 64) + 32 + i};
    if (i < 8 && random() % 2 == 0) {
      call.is = items.size() == capacity ? full : pushed;
      if (call.is == pushed) items.push_back(i);
    } else if (!items.empty()) {
      call.is = popped;
      call.value = items.front();
      items.pop_front();
    }
    history.calls.push_back(call);
  }
  return history;
}

TEST(queue_checker, agrees_with_the_search_of_every_order) {
  int faulty = 0;
  for (unsigned seed = 0; seed < 4000; ++seed) {
    std::mt19937 random(seed);
    const bool bounded = seed % 2 == 0;
    const queue_history history = shaken_history(bounded ? 2 : 100, random);
    const bool sound = find_queue_fault(history).empty();
    // Where the capacity is met, the quick check may miss a fault, but must not invent one.
    if (!bounded || !sound) {
      ASSERT_EQ(has_linear_order(history), sound) << "seed " << seed;
    }
    faulty += sound ? 0 : 1;
  }
  EXPECT_THAT(faulty, ::testing::AllOf(::testing::Gt(200), ::testing::Lt(3800)));
}

}  // namespace
}  // namespace txlane::test
