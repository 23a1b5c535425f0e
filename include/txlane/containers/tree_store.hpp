// A search tree's arrays, as the host owns them.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include <txlane/containers/guides.hpp>
#include <txlane/containers/own_objects.hpp>
#include <txlane/containers/quota.hpp>
#include <txlane/containers/tree_image.hpp>
#include <txlane/containers/tree_ref.hpp>

namespace txlane::detail {

template <class Key, class Value, class Compare>
class tree_store {
  using node = tree_node_for<Key, Value>;
  using payload = node::payload;

 public:
  static constexpr const char* name = "search tree";
  static constexpr size_t most_entries = most_nodes;
  using ref_type = tree_ref<Key, Value, Compare>;

  tree_store(const runtime& rt, size_t capacity, std::span<const entry<Key, Value>> sorted)
      : nodes_(rt, ref_type::balance::nodes_for(capacity), node::free()),
        room_(rt, capacity, sorted.size()) {
    std::vector<tree_slot<node>> slots;
    slots.reserve(sorted.size());
    if constexpr (fits_leaf<Value>) {
      for (const auto& [key, value] : sorted) slots.push_back({key, payload::of(value)});
    } else {
      pool_image<Value> values = free_nodes<Value>(capacity);
      for (const auto& [key, value] : sorted) {
        const size_t index = spread_index(slots.size(), sorted.size(), 0, capacity);
        values[index] = {.generation = 1, .value = value};
        slots.push_back({key, payload::of(first_life(index))});
      }
      values_ = std::make_unique<pool<Value>>(rt, values);
    }
    nodes_.copy_from(0, build_tree<node>(std::move(slots), nodes_.size()));
    array_access::refresh_eagerly(nodes_);
  }

  tree_store(const runtime& rt, size_t capacity, const tree_store& old)
      : nodes_(array_access::extended(old.nodes_, ref_type::balance::nodes_for(capacity),
                                      node::free())),
        room_(rt, capacity, old.size()) {
    if (old.values_)
      values_ = std::make_unique<pool<Value>>(pool_access::extended(rt, *old.values_, capacity));
  }

  ref_type::table table() const {
    typename ref_type::table made{.nodes = nodes_.ref(), .room = room_.ref(), .values = {}};
    if constexpr (!fits_leaf<Value>) made.values = values_->ref();
    return made;
  }
  void join(array_id container) {
    array_access::join(nodes_, container);
    room_.join(container);
    if (values_) pool_access::join(*values_, container);
  }
  size_t capacity() const { return room_.capacity(); }
  size_t size() const { return room_.taken(); }

  std::vector<entry<Key, Value>> to_vector(const Compare& less) const {
    const std::vector<tree_slot<node>> slots = read_tree(nodes_.to_vector(), less);
    room_.check(slots.size());
    std::vector<entry<Key, Value>> entries;
    entries.reserve(slots.size());
    if constexpr (fits_leaf<Value>) {
      for (const auto& [key, content] : slots) entries.push_back({key, content.item()});
    } else {
      pool_image<Value> values = image_of(*values_);
      for (const auto& [key, content] : slots) {
        entries.push_back({key, follow(values, content.item())});
        ++values[content.item().index].generation;
      }
      require_that(std::ranges::none_of(values, &pooled<Value>::in_use), "every value has a key");
    }
    return entries;
  }

  template <class Take>
  void visit_own(const Take& take) const {
    const storage& nodes = array_access::storage_of(nodes_);
    if constexpr (fits_leaf<Value>) {
      for_each_own<node>(nodes, [&](size_t /*index*/, const node& one) {
        for (u32 i = 0; one.level == 0 && i < one.count; ++i) take(one.keys + i, one.payloads + i);
      });
    } else if (values_) {
      follow_own(
          nodes, pool_access::nodes(*values_), sizeof(Key),
          [](size_t /*index*/, const std::byte* bytes, const refer_to& refer) {
            const node one = object_at<node>(bytes);
            for (u32 i = 0; one.level == 0 && i < one.count; ++i)
              refer(one.payloads[i].item().index, one.keys + i);
          },
          [&](const std::byte* key, const std::byte* bytes) {
            const auto held = object_at<pooled<Value>>(bytes);
            take(key, std::addressof(held.value));
          });
    }
  }

 private:
  array<node> nodes_;
  quota room_;
  std::unique_ptr<pool<Value>> values_;  ///< if they do not fit a leaf
};

}  // namespace txlane::detail
