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

/// Calls `walk(add)`, and hands on as records what that gives to `add(key, value)`. A call of
/// `take` for each would cost more than the disk does.
template <class Key, class Value, class Walk>
void gather_records(const record_sink& take, const Walk& walk) {
  constexpr size_t size = sizeof(Key) + sizeof(Value);
  constexpr size_t most = 1 + ((size_t{16} << 10U) / size);
  std::vector<std::byte> records(most * size);
  size_t held = 0;
  walk([&](const void* key, const void* value) {
    std::byte* record = &records[held++ * size];
    std::memcpy(record, key, sizeof(Key));
    std::memcpy(record + sizeof(Key), value, sizeof(Value));
    if (held == most) take(records.data(), std::exchange(held, 0));
  });
  take(records.data(), held);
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
    made.visit_own = [&nodes](const record_sink& take) {
      gather_records<link, T>(take, [&](const auto& add) {
        for_each_own<pooled<T>>(nodes, [&](size_t index, const pooled<T>& node) {
          const link at{.index = static_cast<u32>(index), .generation = node.generation};
          if (at) add(&at, std::addressof(node.value));
        });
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
    saved_source made{.cells = &table->base().tables(), .shape = shape(), .visit_own = {}};
    made.visit_own = [&map](const record_sink& take) {
      gather_records<Key, Value>(take, [&](const auto& add) { map_access::visit_own(map, add); });
    };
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
