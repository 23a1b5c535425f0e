// A queue as the host sees it, and exact interleavings on CPU threads.
#include <deque>
#include <future>
#include <numeric>
#include <random>

#include "support/devices.hpp"

namespace txlane::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TXLANE_DEVICE_SUITE(host_queue);

TEST_P(host_queue, matches_a_serial_model_across_the_wrap_at_any_capacity) {
  for (const unsigned capacity : {1U, 3U, 1000U, 40'000U}) {
    std::mt19937 random(capacity);
    detail::queue_storage items(raw().backend(), capacity, sizeof(int), {}, ~0U - capacity);
    std::deque<int> model;
    int next = 0;
    for (int step = 0; step < 60; ++step) {
      std::vector<int> some(random() % (capacity + 3));
      if (random() % 2 == 0) {
        for (int& item : some) item = next++;
        const std::size_t fits = std::min(some.size(), capacity - model.size());
        ASSERT_EQ(items.fill(some.data(), some.size(), {}), fits);
        std::copy_n(some.begin(), fits, std::back_inserter(model));
      } else {
        ASSERT_EQ(items.drain(some.data(), some.size(), {}), std::min(some.size(), model.size()));
        for (std::size_t i = 0; i < some.size() && !model.empty(); ++i, model.pop_front())
          ASSERT_EQ(some[i], model.front());
      }
      ASSERT_EQ(items.size({}), model.size());
    }
  }
}

TEST_P(host_queue, moves_items_of_odd_sizes_to_and_from_device_ranges) {
  using triple = std::array<char, 3>;
  const std::vector<triple> given{{1, 2, 3}, {4, 5, 6}, {7, 8, 9}};
  queue<triple> items(rt(), 2);
  EXPECT_EQ(items.device(), GetParam());
  EXPECT_EQ(items.fill(device_vector<triple>(raw(), given).span()), 2);
  const device_vector<triple> taken(raw(), 2);
  EXPECT_EQ(items.drain(taken.span().first(1)), 1);
  EXPECT_THAT(taken.to_vector(), ElementsAre(given[0], triple{}));
  EXPECT_THAT(items.drain(), ElementsAre(given[1]));
  EXPECT_THAT(items.drain(), IsEmpty());
}

TEST_P(host_queue, once_closed_takes_nothing_and_still_gives_what_it_holds) {
  queue<std::pair<int, double>> items(5, GetParam());
  const std::vector<std::pair<int, double>> two{{1, 0.5}, {2, 1.5}};
  EXPECT_EQ(items.fill(two), 2);
  EXPECT_FALSE(items.closed());
  items.close();
  EXPECT_TRUE(items.closed());
  EXPECT_EQ(items.fill(two), 0);
  EXPECT_EQ(items.drain(), two);
}

TEST_P(host_queue, names_a_bad_capacity_and_a_use_after_moving) {
  EXPECT_THAT([] { queue<int>(0, GetParam()); }, fails_with("from 1 to 2^30, not 0"));
  EXPECT_THAT([] { queue<int>(~std::size_t{0}, GetParam()); }, fails_with("from 1 to 2^30"));
  queue<int> first(3, GetParam());
  const queue<int> second = std::move(first);
  EXPECT_EQ(second.capacity(), 3);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move): that is the test.
  EXPECT_THAT([&] { first.size(); }, fails_with("moved from"));
}

TEST(cpu_queue, a_pop_waits_for_a_push_that_has_its_ticket_but_has_not_written) {
  const detail::queue_storage storage(detail::make_cpu_backend(), 4, sizeof(int), {});
  const detail::queue_view view = storage.view();
  const queue_ref<int> items(view);
  const detail::grant slow = view.office.claim<detail::side::push>(1, {});
  ASSERT_TRUE(items.try_push(2));
  auto popped = std::async(std::launch::async, [&] {
    int item = 0;
    return items.try_pop(item) ? item : -1;
  });
  while (storage.size({}) == 2) std::this_thread::yield();
  view.items.put(slow.first, sizeof(int), [](std::size_t) { return 1U; });
  EXPECT_EQ(popped.get(), 1);
}

TEST(cpu_queue, a_push_follows_a_pop_from_a_full_queue_and_a_failed_pop_leaves_its_item) {
  const queue<int> owner(1, device::cpu);
  const queue_ref<int> items = owner.ref();
  int item = 7;
  EXPECT_FALSE(items.try_pop(item));
  EXPECT_EQ(item, 7);
  for (int i = 0; i < 5; ++i) {
    EXPECT_TRUE(items.try_push(i));
    EXPECT_FALSE(items.try_push(-1));
    EXPECT_FALSE(items.try_pop(item, false));
    EXPECT_TRUE(items.try_pop(item));
    EXPECT_EQ(item, i);
  }
}

TEST(cpu_queue, ranges_longer_than_the_queue_pass_through_it_in_order) {
  queue<int> items(2, device::cpu);
  std::vector<int> given(5000);
  std::iota(given.begin(), given.end(), 0);
  auto filler = std::async(std::launch::async, [&] {
    for (std::span rest(given); !rest.empty(); std::this_thread::yield())
      rest = rest.subspan(items.fill(rest));
  });
  std::vector<int> taken(given.size());
  for (std::span rest(taken); !rest.empty(); std::this_thread::yield())
    rest = rest.subspan(items.drain(rest));
  filler.get();
  EXPECT_EQ(taken, given);
}

/// A claim that does not look first is what a side makes when it is not wary.
TEST(cpu_queue, batched_claims_that_overshoot_are_voided_or_taken_back) {
  detail::queue_storage storage(detail::make_cpu_backend(), 3, sizeof(int), {}, ~0U - 1);
  const detail::queue_view view = storage.view();
  const detail::grant none = view.office.claim<detail::side::pop>(200, {});
  EXPECT_EQ(std::tuple(none.count, none.voids, none.refused), std::tuple(0U, 200U, true));
  for (unsigned i = 0; i < none.voids; ++i) view.items.skip(none.first + i, sizeof(int));
  EXPECT_EQ(storage.size({}), 0);
  EXPECT_TRUE(queue_ref<int>(view).try_push(0));

  const detail::grant some = view.office.claim<detail::side::push>(5, {});
  EXPECT_EQ(std::tuple(some.count, some.refused), std::tuple(2U, true));
  for (unsigned i = 0; i < some.count; ++i)
    view.items.put(some.first + i, sizeof(int), [&](std::size_t) { return i + 1; });
  std::array<int, 4> left{};
  EXPECT_EQ(storage.drain(left.data(), left.size(), {}), 3);
  EXPECT_THAT(left, ElementsAre(0, 1, 2, 0));
}

}  // namespace
}  // namespace txlane::test
