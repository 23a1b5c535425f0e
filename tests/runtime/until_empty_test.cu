#include <algorithm>
#include <numeric>
#include <ranges>

#include "core/columns.hpp"
#include "support/devices.hpp"
#include "support/task_tree.hpp"

namespace txlane::test {
namespace {

TXLANE_DEVICE_SUITE(until_empty);

using tree_nodes = std::vector<task_tree::node>;

template <class... Options>
work_outcome expect_tree(runtime& rt, std::size_t size, task_tree body, Options... how) {
  const array<std::uint32_t> visits(rt, size);
  body.visits = visits.ref();
  const work_outcome done = rt.until_empty(tree_nodes{0}, body, how...);
  const std::vector<std::uint32_t> expected = body.expected({0});
  EXPECT_TRUE(visits.to_vector() == expected);
  const statistics& stats = done.stats;
  EXPECT_EQ(stats.commits, std::accumulate(expected.begin(), expected.end(), std::uint64_t{0}));
  const std::uint64_t all = stats.commits + stats.cancels + stats.failures;
  EXPECT_EQ(stats.engines.locking + stats.engines.planned + stats.engines.distributed, all);
  return done;
}

/// The nodes in the order in which they committed.
template <class... Options>
tree_nodes order_of_tree(runtime& rt, std::size_t size, task_tree body, Options... how) {
  const array<std::uint32_t> log(rt, size + 1);
  body.log = log.ref();
  expect_tree(rt, size, body, how...);
  const tree_nodes all = log.to_vector();
  return {all.begin() + 1, all.end()};
}

TEST_P(until_empty, runs_each_pushed_task_once_whatever_the_fan) {
  for (const task_tree::node fan : {2U, 8U, 9U, 100U, 80'000U}) {
    SCOPED_TRACE(fan);
    EXPECT_EQ(expect_tree(rt(), fan == 80'000 ? fan + 1 : 6000, {.fan = fan}).stats.cancels, 0);
  }
  EXPECT_EQ(expect_tree(rt(), 300, {.fan = 1}).generations, 300);
}

TEST_P(until_empty, takes_any_range_of_seeds) {
  const array<std::uint32_t> visits(rt(), 1000);
  const task_tree body{.visits = visits.ref()};
  EXPECT_EQ(rt().until_empty(tree_nodes{}, body).generations, 0);
  rt().until_empty(std::views::iota(3U, 6U), body);
  rt().until_empty(device_vector<task_tree::node>(raw(), tree_nodes{4, 4, 70}).span(), body);
  EXPECT_EQ(visits.to_vector(), body.expected({3, 4, 5, 4, 4, 70}));
}

TEST_P(until_empty, drops_the_pushes_of_cancelled_and_failed_tasks) {
  for (const task_tree::node fan : {3U, 20U}) {
    const task_tree body{.fan = fan, .cancelled = 1, .failing = 2};
    const work_outcome done = expect_tree(rt(), 2000, body, std::nothrow);
    EXPECT_EQ(done.stats.cancels, 1);
    EXPECT_EQ(done.stats.failures, 1);
    EXPECT_EQ(done.first_failure, status::out_of_range);
  }
}

TEST_P(until_empty, throws_a_failure_when_the_other_tasks_have_ended) {
  const array<std::uint32_t> visits(rt(), 15);
  const task_tree body{.visits = visits.ref(), .failing = 2};
  EXPECT_THAT([&] { rt().until_empty(tree_nodes{0}, body); },
              fails_with("a task failed: an index is out of range (1 of 9 failed"));
  EXPECT_EQ(visits.to_vector(), body.expected({0}));
}

TEST_P(until_empty, finishes_tasks_that_are_long_or_hot) {
  expect_tree(rt(), 4000, {.fan = 3, .long_every = 1});
  expect_tree(rt(), 4000, {.fan = 3, .long_every = 50});
  tree_nodes order = order_of_tree(rt(), 3000, {.fan = 5});
  std::ranges::sort(order);
  EXPECT_TRUE(std::ranges::equal(order, std::views::iota(0U, 3000U)));
}

TEST_P(until_empty, loses_no_task_of_a_huge_generation_whose_neighbours_conflict) {
  const task_tree::node fan = on_gpu() ? 800 : 250;
  expect_tree(rt(), std::size_t{fan} * fan, {.fan = fan, .long_every = 3});
}

TEST_P(until_empty, loses_no_task_between_windows_of_priority) {
  const std::size_t size = on_gpu() ? 1'000'000 : 30'000;
  expect_tree(rt(), size, {.fan = 7, .priority_step = 1});
  expect_tree(rt(), size, {.fan = 40, .priority_step = -(std::int64_t{1} << 38U)});
}

TEST_P(until_empty, runs_lower_priorities_first) {
  constexpr task_tree::node size = 16'000;
  const task_tree body{.fan = size, .priority_step = -3};
  const tree_nodes order = order_of_tree(rt(), size, body, repeatable);
  const auto priorities =
      order | std::views::transform([&](auto one) { return body.priority_of(one); });
  // Each is within a window of 4,096 of its place.
  EXPECT_LT(std::ranges::max(priorities | std::views::drop(1) | std::views::take(size / 4)),
            std::ranges::min(priorities | std::views::drop(size * 3 / 4)));
}

TEST_P(until_empty, repeatable_runs_generations_sorted_by_parent_and_push) {
  constexpr task_tree::node size = 1 + 3 + 9 + 27 + 81;
  tree_nodes expected;
  for (task_tree::node count = 1; count <= 81; count *= 3) {
    // A generation is the next nodes by number, in the order of a batch of as many.
    const auto first = static_cast<task_tree::node>(expected.size());
    const auto step = static_cast<task_tree::node>(detail::permutation::of(count).step);
    for (task_tree::node place = 0; place < count; ++place)
      expected.push_back(first + (place * step % count));
  }
  EXPECT_EQ(order_of_tree(rt(), size, {.fan = 3}, repeatable), expected);
  EXPECT_TRUE(std::ranges::equal(order_of_tree(rt(), size, {.fan = 3}, in_order),
                                 std::views::iota(0U, size)));
}

TEST_P(until_empty, repeatable_is_the_same_in_every_engine_and_on_every_device) {
  runtime serial({.device = device::cpu});
  runtime planned(detail::processes{.epoch = 200}, {.device = GetParam()});
  const task_tree body{.fan = 11, .priority_step = 1};
  const tree_nodes expected = order_of_tree(serial, 7000, body, repeatable);
  EXPECT_TRUE(order_of_tree(rt(), 7000, body, repeatable) == expected);
  EXPECT_TRUE(order_of_tree(planned, 7000, body, repeatable) == expected);
}

TEST(priorities, keep_their_order_as_keys) {
  using detail::priority_key;
  using whole = std::numeric_limits<std::int64_t>;
  const std::array integers{
      priority_key(whole::min()), priority_key(-1),           priority_key(0U),   priority_key(1),
      priority_key(2ULL),         priority_key(whole::max()), priority_key(~0ULL)};
  const std::array reals{priority_key(-1e300), priority_key(-0.5F), priority_key(0),
                         priority_key(1e-300), priority_key(1.5F),  priority_key(1e300)};
  EXPECT_EQ(std::ranges::adjacent_find(integers, std::greater_equal()), integers.end());
  EXPECT_EQ(std::ranges::adjacent_find(reals, std::greater_equal()), reals.end());
}

}  // namespace
}  // namespace txlane::test
