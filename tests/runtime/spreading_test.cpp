// When a program's inputs are spread, and that each then runs once.
#include "runtime/spreading.hpp"

#include <atomic>

#include "support/devices.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

/// How many of 100 rounds spread, if these percentages of their attempts lose.
int spread_rounds(detail::spreading& order, detail::word together, detail::word apart) {
  int spread = 0;
  for (int round = 0; round < 100; ++round) {
    spread += order.spreads() ? 1 : 0;
    order.observe(
        {.lanes = 64, .attempts = 1000, .losses = 10 * (order.spreads() ? apart : together)});
  }
  return spread;
}

TEST(spreading, is_kept_only_while_it_pays) {
  detail::spreading order;
  EXPECT_EQ(spread_rounds(order, 10, 10), 0);
  EXPECT_LE(spread_rounds(order, 40, 40), 4);
  spread_rounds(order, 60, 5);
  EXPECT_GE(spread_rounds(order, 60, 5), 96);
  spread_rounds(order, 5, 5);
  EXPECT_EQ(spread_rounds(order, 5, 5), 0);
}

TEST(spreading, ends_at_once_when_a_hot_phase_does) {
  detail::spreading order;
  EXPECT_GE(spread_rounds(order, 90, 90), 96);
  EXPECT_LE(spread_rounds(order, 5, 5), 1);
}

TEST(spreading, is_tried_at_once_when_a_hot_phase_begins) {
  detail::spreading order;
  spread_rounds(order, 30, 30);
  EXPECT_GE(spread_rounds(order, 95, 60), 96);
}

TEST(spreading, runs_each_input_once_while_most_lose) {
  runtime rt({.device = device::cpu});
  constexpr unsigned count = 3000;
  const array<int> runs(rt, count);
  std::vector<std::atomic<int>> tries(count);
  const auto body = [&, ref = runs.ref()](transaction& tx, unsigned i) {
    tx.write(ref[i], tx.read(ref[i]) + 1);
    if (++tries[i] <= static_cast<int>(i % 4)) tx.restart();
  };
  // A restart in a strict run is a failure.
  const auto done = rt.update(indices(count), body, std::nothrow);
  const std::vector<int> ran = runs.to_vector();
  for (unsigned i = 0; i < count; ++i) {
    const bool committed = done.status[i] == status::committed;
    ASSERT_EQ(ran[i], committed ? 1 : 0) << i;
    ASSERT_TRUE(committed || done.status[i] == status::inconsistent) << i;
    ASSERT_TRUE(!committed || tries[i] == static_cast<int>(i % 4) + 1) << i;
  }
  EXPECT_GT(done.stats.commits, count / 4);
}

}  // namespace
}  // namespace txlane::test
