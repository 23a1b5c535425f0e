// What the host does with containers: loads, exports, moves, and its own mistakes.
#include <functional>

#include "containers/kinds.hpp"

namespace txlane::test {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

TXLANE_DEVICE_SUITE(loads);

TEST_P(loads, come_back_whole_from_any_order_up_to_the_capacity) {
  on_each_layout_and_kind(GetParam(), [](runtime& rt, const map_kind& kind) {
    for (const number count : {0U, 1U, 300U}) {
      const std::vector<numbered> sorted = spaced_entries(count, 5);
      std::vector<numbered> shuffled = sorted;
      std::ranges::shuffle(shuffled, std::mt19937(count));
      const auto map = kind.make(rt, std::max(count, 1U), shuffled);
      EXPECT_EQ(map->to_vector(), sorted);
      EXPECT_EQ(map->size(), count);
    }
  });
}

TEST_P(loads, are_refused_with_a_bad_capacity_or_a_repeated_key) {
  on_each_kind(rt(), [](runtime& rt, const map_kind& kind) {
    const std::vector<numbered> entries{{4, 0}, {9, 0}, {5, 0}, {9, 1}};
    EXPECT_THAT([&] { kind.make(rt, 0, {}); }, fails_with("capacity must be from 1 to"));
    EXPECT_THAT([&] { kind.make(rt, ~std::size_t{0}, {}); }, fails_with("must be from 1 to"));
    EXPECT_THAT([&] { kind.make(rt, 3, entries); }, fails_with("too small for the 4 entries"));
    EXPECT_THAT([&] { kind.make(rt, 4, entries); }, fails_with("entries 1 and 3"));
  });
  EXPECT_THAT([&] { make_sorted_list(rt(), max_objects_per_transaction, {}); },
              fails_with("a sorted list's capacity"));
}

TEST_P(loads, of_a_hash_map_in_many_pieces_find_a_key_that_is_repeated_once_or_throughout) {
  using map = hash_map<number, number>;
  std::vector<numbered> entries = spaced_entries(70'000, 3);
  std::vector<numbered> loaded = map(rt(), entries.size(), entries).to_vector();
  std::ranges::sort(loaded, {}, &numbered::key);
  EXPECT_EQ(loaded, entries);
  entries.push_back(entries[5]);
  EXPECT_THAT([&] { map(rt(), entries); }, fails_with("entries 5 and 70000"));
  entries.assign(1'000'000, {7, 7});
  EXPECT_THAT([&] { map(rt(), entries); }, fails_with("entries 0 and 1"));
}

TEST_P(loads, tell_keys_with_one_hash_apart) {
  struct same_hash {
    TXLANE_FN number operator()(number /*key*/) const { return 1; }
  };
  using map = hash_map<number, std::array<number, 2>, same_hash>;
  for (const number count : {3U, 1100U}) {
    std::vector<map::value_type> entries;
    for (number key = 0; key < count; ++key) entries.push_back({key, {key + 1, key + 2}});
    std::vector<map::value_type> loaded = map(rt(), entries).to_vector();
    std::ranges::sort(loaded, {}, &map::value_type::key);
    EXPECT_EQ(loaded, entries);
    entries.push_back(entries[1]);
    EXPECT_THAT([&] { map(rt(), entries); }, fails_with("entries 1 and " + std::to_string(count)));
  }
}

TEST_P(loads, of_a_pool_are_refused_with_a_bad_link) {
  const auto load = [&](node_link second) { pool<int>(rt(), 4, {{{2, 1}, 0}, {second, 0}}); };
  for (const node_link bad : {node_link{}, node_link{4, 1}, node_link{1, 2}, node_link{2, 3}})
    EXPECT_THAT([&] { load(bad); }, fails_with("node 1 to load"));
  EXPECT_THAT([&] { pool<int>(rt(), 0); }, fails_with("a pool's capacity"));
}

TEST_P(loads, follow_the_users_order) {
  const std::vector<numbered> entries{{2, 0}, {3, 0}, {1, 0}};
  const search_tree<number, number, std::greater<>> tree(rt(), 3, entries);
  EXPECT_THAT(tree.to_vector(), ElementsAre(entries[1], entries[0], entries[2]));
}

TEST_P(loads, come_from_a_braced_list_or_from_device_memory) {
  const std::vector<numbered> entries{{1, 5}, {2, 6}};
  EXPECT_EQ((skip_list<number, number>(rt(), 2, {{2, 6}, {1, 5}}).to_vector()), entries);
  EXPECT_THAT((hash_map<number, number>(rt(), 2, {{1, 5}}).to_vector()), ElementsAre(entries[0]));

  detail::backend& owner = *detail::backend_of(rt());
  const detail::buffer memory(detail::backend_of(rt()), 2, sizeof(numbered), owner.enter({}));
  owner.copy(memory.data(), entries.data(), memory.bytes(), owner.enter({}));
  const std::span on_device(memory.data<const numbered>(), 2);
  EXPECT_EQ((search_tree<number, number>(rt(), 2, on_device).to_vector()), entries);
}

TEST_P(loads, hash_a_pair_by_its_two_parts) {
  using padded = std::pair<char, std::int64_t>;
  EXPECT_EQ((hash_map<padded, int>(rt(), 4, {{{'a', 1}, 0}, {{'a', 2}, 0}}).size()), 2);
  EXPECT_THAT([&] { (hash_map<padded, int>(rt(), 4, {{{'a', 1}, 0}, {{'a', 1}, 7}})); },
              fails_with("entries 0 and 1"));
}

TEST(open_scans, reach_the_greatest_key) {
  runtime rt({.device = device::cpu});
  const sorted_list<number, number> list(rt, 3, {{1, 1}, {2, 10}, {~number{0}, 100}});
  const auto sums = rt.read_only(std::array<number, 2>{0, 2},
                                 [map = list.ref()](read_transaction& tx, number first) {
                                   number sum = 0;
                                   map.scan(tx, first, [&](number, number value) { sum += value; });
                                   return sum;
                                 });
  EXPECT_THAT(sums.results, ElementsAre(111, 110));
}

template <class Map>
void expect_to_move(const runtime& rt) {
  static_assert(!std::is_copy_constructible_v<Map>);
  static_assert(std::is_trivially_copyable_v<typename Map::ref_type>);
  const std::vector<numbered> entries{{1, 2}};
  Map source(rt, 5, entries);
  Map target(rt, 9);
  target = Map(std::move(source));
  EXPECT_EQ(target.capacity(), 5);
  EXPECT_EQ(target.to_vector(), entries);
  // NOLINTNEXTLINE(bugprone-use-after-move)
  EXPECT_THAT((std::array{source.capacity(), source.size()}), ElementsAre(0, 0));
  EXPECT_THAT(source.to_vector(), IsEmpty());
}

TEST_P(loads, move_with_their_owner_and_leave_it_empty) {
  expect_to_move<hash_map<number, number>>(rt());
  expect_to_move<sorted_list<number, number>>(rt());
  expect_to_move<skip_list<number, number>>(rt());
  expect_to_move<search_tree<number, number>>(rt());
}

}  // namespace
}  // namespace txlane::test
