// The arrays of a sorted list or a skip list, as the host owns them.
#pragma once

#include <span>
#include <vector>

#include <txlane/containers/guides.hpp>
#include <txlane/containers/own_objects.hpp>

namespace txlane::detail {

template <class Key, class Value, class Compare, class Guide>
class chain_store {
 public:
  static constexpr const char* name = Guide::name;
  static constexpr size_t most_entries = Guide::most_entries;
  using ref_type = chain_ref<Key, Value, Compare, typename Guide::ref_type>;

  chain_store(const runtime& rt, size_t capacity, std::span<const entry<Key, Value>> sorted)
      : chain_store(rt, build(capacity, sorted)) {}
  chain_store(const runtime& rt, size_t capacity, const chain_store& old)
      : nodes_(pool_access::extended(rt, old.nodes_, capacity + 1)),
        guide_(rt, capacity, old.guide_) {}

  ref_type::table table() const {
    return {.entries = {.nodes = nodes_.ref()}, .guide = guide_.ref()};
  }
  void join(array_id container) {
    pool_access::join(nodes_, container);
    guide_.join(container);
  }
  size_t capacity() const { return nodes_.capacity() - 1; }
  size_t size() const { return nodes_.size() - 1; }

  std::vector<entry<Key, Value>> to_vector(const Compare& less) const {
    const pool_image<node> nodes = image_of(nodes_);
    const auto used = static_cast<size_t>(std::ranges::count(in_use(nodes), true)) - 1;
    std::vector<entry<Key, Value>> entries;
    key_links<Key> keys;
    for (link at = nodes[0].value.next; at;) {
      const node& here = follow(nodes, at);
      require_that(entries.size() < used && (entries.empty() || less(entries.back().key, here.key)),
                   "the keys are in a strict order");
      entries.push_back({.key = here.key, .value = here.value});
      keys.push_back({.key = here.key, .value = at});
      at = here.next;
    }
    require_that(entries.size() == used, "every node in use is in the chain");
    guide_.check(keys);
    return entries;
  }

  template <class Take>
  void visit_own(const Take& take) const {
    for_each_own<pooled<node>>(pool_access::nodes(nodes_), [&](size_t index, const auto& one) {
      if (index != 0 && one.in_use())
        take(std::addressof(one.value.key), std::addressof(one.value.value));
    });
  }

 private:
  using node = keyed_node<Key, Value>;

  struct image {
    pool_image<node> nodes;
    key_links<Key> keys;
  };

  chain_store(const runtime& rt, const image& loaded)
      : nodes_(rt, loaded.nodes), guide_(rt, loaded.nodes.size() - 1, loaded.keys) {}

  static image build(size_t capacity, std::span<const entry<Key, Value>> sorted) {
    image made{.nodes = free_nodes<node>(capacity + 1)};
    made.nodes[0].generation = 1;
    size_t last = 0;
    for (const auto& [key, value] : sorted) {
      const size_t index = spread_index(made.keys.size(), sorted.size(), 1, made.nodes.size());
      made.nodes[index] = {.generation = 1, .value = {.next = {}, .key = key, .value = value}};
      made.nodes[std::exchange(last, index)].value.next = first_life(index);
      made.keys.push_back({.key = key, .value = first_life(index)});
    }
    return made;
  }

  pool<node> nodes_;
  Guide guide_;
};

}  // namespace txlane::detail
