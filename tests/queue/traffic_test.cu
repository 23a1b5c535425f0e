// Many threads on one queue: wide items, waiting, closing, and consumers that produce.
#include <algorithm>
#include <array>
#include <chrono>
#include <thread>

#include "support/devices.hpp"
#include "support/threads.hpp"

namespace txlane::test {
namespace {

using detail::u32;
using detail::word;
using ::testing::Each;
using ::testing::ElementsAre;

TXLANE_DEVICE_SUITE(queue_traffic);

/// An item is whole if all its parts agree.
template <std::size_t Words>
struct repeated {
  u32 parts[Words];
};

template <std::size_t Words>
struct pass_item {
  queue_ref<repeated<Words>> items;
  word* times_seen;  ///< by item; the entry before the first counts torn ones

  TXLANE_FN void operator()(std::size_t i) const {
    repeated<Words> item{};
    for (u32& part : item.parts) part = static_cast<u32>(i + 1);
    if (!items.push(item) || !items.pop(item)) return;
    u32 which = item.parts[0];
    for (const u32 part : item.parts) which = part == item.parts[0] ? which : 0;
    detail::fetch_add(times_seen + which, 1);
  }
};

template <std::size_t Words>
void expect_each_item_once_and_whole(const app::plain_device& on) {
  constexpr std::size_t count = 5000;
  for (const std::size_t capacity : {3U, 1000U}) {
    const queue<repeated<Words>> items(capacity, on.kind());
    const device_vector<word> times_seen(on, count + 1);
    run_own_threads(on, count, pass_item<Words>{items.ref(), times_seen.data()});
    std::vector<word> expected(count + 1, 1);
    expected[0] = 0;
    EXPECT_TRUE(times_seen.to_vector() == expected) << Words << " words, capacity " << capacity;
    EXPECT_EQ(items.size(), 0);
  }
}

TEST_P(queue_traffic, items_of_4_to_256_bytes_come_out_once_and_whole) {
  expect_each_item_once_and_whole<1>(raw());
  expect_each_item_once_and_whole<2>(raw());
  expect_each_item_once_and_whole<3>(raw());
  expect_each_item_once_and_whole<6>(raw());
  expect_each_item_once_and_whole<64>(raw());
}

struct count_pops {
  queue_ref<u32> items;
  word* times_seen;

  TXLANE_FN void operator()(std::size_t /*unused*/) const {
    if (u32 item = 0; items.try_pop(item)) detail::fetch_add(times_seen + item, 1);
  }
};

struct count_pushes {
  queue_ref<u32> items;
  word* pushed;

  TXLANE_FN void operator()(std::size_t i) const {
    if (items.try_push(static_cast<u32>(i))) detail::fetch_add(pushed, 1);
  }
};

/// With the larger capacity, each crowd reaches its end unwarily, and overshoots.
TEST_P(queue_traffic, more_poppers_than_items_and_more_pushers_than_room_leave_an_exact_size) {
  for (const std::size_t capacity : {1U, 1000U, 100'000U}) {
    queue<u32> items(capacity, GetParam());
    const device_vector<word> counts(raw(), capacity);
    ASSERT_EQ(items.fill(indices(capacity)), capacity);
    run_own_threads(raw(), (2 * capacity) + 5000, count_pops{items.ref(), counts.data()});
    EXPECT_THAT(counts.to_vector(), Each(1));
    EXPECT_EQ(items.size(), 0);

    counts.clear();
    run_own_threads(raw(), (2 * capacity) + 5000, count_pushes{items.ref(), counts.data()});
    EXPECT_EQ(counts.to_vector()[0], capacity);
    EXPECT_EQ(items.size(), capacity);
    std::vector<u32> left = items.drain();
    std::ranges::sort(left);
    EXPECT_EQ(std::ranges::adjacent_find(left), left.end());
    EXPECT_EQ(left.size(), capacity);
  }
}

/// Walks a binary tree. A child that the full queue refuses is kept and visited by its finder.
struct walk_tree {
  static constexpr u32 nodes = (1U << 13U) - 1;
  queue_ref<u32> work;
  u32* written;  ///< by node, set with a plain store before the node is pushed
  word* counts;  ///< nodes visited, and those whose store did not show

  TXLANE_FN void operator()(std::size_t /*unused*/) const {
    u32 kept[16] = {};
    while (work.pop(kept[0])) {
      for (u32 depth = 1; depth != 0;) visit(kept[--depth], static_cast<u32*>(kept), depth);
    }
  }

  TXLANE_FN void visit(u32 node, u32* kept, u32& depth) const {
    if (written[node] != node) detail::fetch_add(counts + 1, 1);
    for (u32 child = (2 * node) + 1; child < nodes && child <= (2 * node) + 2; ++child) {
      written[child] = child;
      if (!work.try_push(child)) kept[depth++] = child;
    }
    if (detail::fetch_add(counts, 1) + 1 == nodes) work.close();
  }
};

TEST_P(queue_traffic, consumers_that_produce_finish_and_see_what_was_written_before_a_push) {
  for (const std::size_t capacity : {1U, 64U}) {
    queue<u32> work(capacity, GetParam());
    const device_vector<u32> written(raw(), walk_tree::nodes);
    const device_vector<word> counts(raw(), 2);
    ASSERT_EQ(work.fill(std::array{0U}), 1);
    run_own_threads(raw(), 500, walk_tree{work.ref(), written.data(), counts.data()});
    EXPECT_THAT(counts.to_vector(), ElementsAre(walk_tree::nodes, 0));
    EXPECT_TRUE(work.closed());
  }
}

/// One side of each queue can never be served.
template <queue_variant Variant>
struct wait_in_vain {
  queue_ref<u32, Variant> full;
  queue_ref<u32, Variant> empty;
  word* refused;

  TXLANE_FN void operator()(u32 lane) const {
    u32 item = 0;
    const bool first_block = lane < detail::block::size();
    if (!(first_block ? full.push(item) : empty.pop(item))) detail::fetch_add(refused, 1);
  }
};

template <queue_variant Variant>
void expect_close_to_end_the_waits(const app::plain_device& on) {
  const u32 block = on.kind() == device::gpu ? 64 : 1;
  queue<u32> full(1, on.kind());
  queue<u32> empty(1, on.kind());
  ASSERT_EQ(full.fill(std::array{5U}), 1);
  const device_vector<word> refused(on, 1);
  const wait_in_vain<Variant> work{full.ref<Variant>(), empty.ref<Variant>(), refused.data()};
  std::jthread closer([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    full.close();
    empty.close();
  });
  if (launches_are_serialized()) closer.join();
  detail::launch(*on.backend(), on.queue(), 3 * block, work, block);
  EXPECT_THAT(refused.to_vector(), ElementsAre(3 * block));
  EXPECT_THAT(full.drain(), ElementsAre(5));
}

TEST_P(queue_traffic, the_host_ends_waiting_calls_by_closing) {
  expect_close_to_end_the_waits<queue_variant::warp>(raw());
  expect_close_to_end_the_waits<queue_variant::block>(raw());
}

}  // namespace
}  // namespace txlane::test
