// The sorted list, the skip list and the search tree, as the host owns them.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include <txlane/containers/chain_store.hpp>
#include <txlane/containers/entry_range.hpp>
#include <txlane/containers/order.hpp>
#include <txlane/containers/ordered_table.hpp>
#include <txlane/containers/tree_store.hpp>

namespace txlane {

namespace detail {

/// Move-only. Beside another thread's batches, the host's calls see the map between two of them.
template <class Key, class Value, class Compare, class Store>
class ordered_map {
  static_assert(is_plain<Key> && is_plain<Value>,
                "txlane: a map's keys and values must be trivially copyable");

 public:
  using value_type = entry<Key, Value>;
  using ref_type = ordered_map_ref<Key, Value, Compare, typename Store::ref_type>;

  /// It grows as needed. `entries` are in any order, and their keys must differ.
  explicit ordered_map(const runtime& rt, entry_range<value_type> entries = {}, Compare less = {})
      : table_(std::make_unique<table>(rt, std::nullopt, entries.to_vector(rt), less)),
        less_(less) {}

  ordered_map(const runtime& rt, size_t capacity, entry_range<value_type> entries = {},
              Compare less = {})
      : table_(std::make_unique<table>(rt, capacity, entries.to_vector(rt), less)), less_(less) {}

  ref_type ref() const& {
    return table_ ? ref_type(table_->ref(), less_, table_->grows()) : ref_type({}, less_, false);
  }
  template <class Why = a_ref_would_outlive_this_temporary>
  void ref() const&& = delete;
  array_id id() const { return table_ ? table_->id() : array_id::none; }
  size_t capacity() const { return table_ ? table_->capacity() : 0; }
  size_t size() const { return table_ ? table_->size() : 0; }

  /// Raises the capacity to at least this. Refs stay valid.
  void reserve(size_t entries) {
    if (!table_) throw error("this map has been moved from");
    table_->reserve(entries);
  }

  /// The entries in order. It checks the map's structure as it goes.
  std::vector<value_type> to_vector() const {
    return table_ ? table_->to_vector() : std::vector<value_type>();
  }

 private:
  friend struct map_access;
  using table = ordered_table<value_type, Compare, Store>;

  template <class Take>
  void visit_own(const Take& take) const {
    table_->store().visit_own(take);
  }

  std::unique_ptr<table> table_;
  Compare less_;
};

template <class Key, class Value, class Compare, class Guide>
using chained_map = ordered_map<Key, Value, Compare, chain_store<Key, Value, Compare, Guide>>;

}  // namespace detail

template <class Key, class Value, class Compare = detail::natural_order>
using sorted_list = detail::chained_map<Key, Value, Compare, detail::no_guide<Key>>;

template <class Key, class Value, class Compare = detail::natural_order>
using skip_list = detail::chained_map<Key, Value, Compare, detail::towers<Key>>;

template <class Key, class Value, class Compare = detail::natural_order>
using search_tree =
    detail::ordered_map<Key, Value, Compare, detail::tree_store<Key, Value, Compare>>;

}  // namespace txlane
