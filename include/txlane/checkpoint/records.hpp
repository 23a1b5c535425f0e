// How each kind of object becomes records, and is made from them again.
#pragma once

#include <txlane/checkpoint/named_object.hpp>
#include <txlane/checkpoint/reader.hpp>
#include <txlane/containers/hash_map.hpp>
#include <txlane/containers/ordered_map.hpp>
#include <txlane/containers/pool.hpp>

namespace txlane::detail {

template <class T>
struct records_of<array<T>> {
  static stored_shape shape() {
    return {.kind = object_kind::array, .key = {}, .value = stored_type_of<T>()};
  }

  static saved_source source(const array<T>& objects) {
    return {.cells = &array_access::storage_of(objects), .shape = shape(), .visit_own = {}};
  }

  static array<T> load(const checkpoint_reader& from, const stored_object& stored) {
    return array_access::adopt<array<T>>(from.load_array(stored));
  }
};

/// Calls `take(key, value)` for each of some records.
template <class Key, class Value, class Take>
void for_each_record(const std::byte* record, size_t count, Take take) {
  for (; count != 0; --count, record += sizeof(Key) + sizeof(Value))
    take(object_at<Key>(record), object_at<Value>(record + sizeof(Key)));
}

/// A freed node is stored too, or an old link to it would come back to life.
template <class T>
struct records_of<pool<T>> {
  static stored_shape shape() {
    return {.kind = object_kind::pool, .key = stored_type_of<link>(), .value = stored_type_of<T>()};
  }

  static saved_source source(const pool<T>& whole) {
    const storage& nodes = pool_access::nodes(whole);
    saved_source made{.cells = &nodes, .shape = shape(), .visit_own = {}};
    made.shape.capacity = whole.capacity();
    made.visit_own = [&nodes](const entry_sink& take) {
      for_each_own<pooled<T>>(nodes, [&](size_t index, const pooled<T>& node) {
        const link at{.index = static_cast<u32>(index), .generation = node.generation};
        if (at) take(&at, std::addressof(node.value));
      });
    };
    return made;
  }

  static pool<T> load(const checkpoint_reader& from, const stored_object& stored) {
    pool_image<T> nodes;
    const auto place = [&](link at, const T& value) {
      require_that(at.index < nodes.size() && nodes[at.index].generation == 0,
                   "each saved node has an index of its own below the capacity");
      nodes[at.index] = {.generation = at.generation, .value = value};
    };
    from.read_records(
        stored, [&] { nodes = free_nodes<T>(checked_capacity("pool", stored.shape.capacity, 0)); },
        [&](const std::byte* records, size_t count) {
          for_each_record<link, T>(records, count, place);
        });
    return {from.rt(), nodes};
  }
};

template <class Map, class Key, class Value, object_kind Kind>
struct records_of_map {
  static stored_shape shape() {
    return {.kind = Kind, .key = stored_type_of<Key>(), .value = stored_type_of<Value>()};
  }

  static saved_source source(const Map& map) {
    const auto* table = map_access::table(map);
    if (table == nullptr) return {};
    saved_source made{
        .cells = &table->base().tables(),
        .shape = shape(),
        .visit_own = [&map](const entry_sink& take) { map_access::visit_own(map, take); }};
    made.shape.capacity = table->grows() ? 0 : table->capacity();
    return made;
  }

  template <class... Functors>
  static Map load(const checkpoint_reader& from, const stored_object& stored,
                  const Functors&... functors) {
    using range = entry_range<entry<Key, Value>>;
    const typename range::stream pieces = [&](const range::piece_sink& take) {
      std::vector<entry<Key, Value>> piece;
      const auto keep = [&](const Key& key, const Value& value) { piece.push_back({key, value}); };
      from.read_records(
          stored, [] {},
          [&](const std::byte* records, size_t count) {
            piece.clear();
            for_each_record<Key, Value>(records, count, keep);
            take(piece);
          });
    };
    range entries = range::streamed(stored.count(), pieces);
    // Reading is collective, and on several ranks a constructor would do it inside its own steps.
    std::vector<entry<Key, Value>> all;
    if (from.rt().ranks() > 1) entries = all = entries.to_vector(from.rt());
    if (stored.shape.capacity == 0) return Map(from.rt(), entries, functors...);
    return Map(from.rt(), stored.shape.capacity, entries, functors...);
  }
};

template <class Key, class Value, class Hash, class Equal>
struct records_of<hash_map<Key, Value, Hash, Equal>>
    : records_of_map<hash_map<Key, Value, Hash, Equal>, Key, Value, object_kind::hash_map> {};

template <class Key, class Value, class Compare>
struct records_of<search_tree<Key, Value, Compare>>
    : records_of_map<search_tree<Key, Value, Compare>, Key, Value, object_kind::search_tree> {};

template <class Key, class Value, class Compare>
struct records_of<skip_list<Key, Value, Compare>>
    : records_of_map<skip_list<Key, Value, Compare>, Key, Value, object_kind::skip_list> {};

template <class Key, class Value, class Compare>
struct records_of<sorted_list<Key, Value, Compare>>
    : records_of_map<sorted_list<Key, Value, Compare>, Key, Value, object_kind::sorted_list> {};

}  // namespace txlane::detail
