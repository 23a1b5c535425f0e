// A hash map, as the host owns it.
#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <vector>

#include <txlane/containers/entry_range.hpp>
#include <txlane/containers/hash_map_ref.hpp>
#include <txlane/containers/hash_table.hpp>
#include <txlane/containers/own_objects.hpp>

namespace txlane {

/// Move-only. The host's calls see it as it is between two batches.
template <class Key, class Value, class Hash = detail::usual_hash, class Equal = detail::equal_keys>
class hash_map {
  static_assert(detail::is_plain<Key> && detail::is_plain<Value>,
                "txlane: a map's keys and values must be trivially copyable");
  // usual_hash says so too, but a page further down in the compiler's message.
  static_assert(!std::is_same_v<Hash, detail::usual_hash> || detail::scalar_key<Key> ||
                    detail::pair_of_keys<Key> || detail::array_of_keys<Key>,
                "txlane: a struct key needs a hash, as the map's third template argument");

 public:
  using value_type = entry<Key, Value>;
  using ref_type = detail::hash_map_ref<Key, Value, Hash, Equal>;

  /// It grows as needed. The keys of `entries` must differ.
  explicit hash_map(const runtime& rt, detail::entry_range<value_type> entries = {}, Hash hash = {},
                    Equal equal = {})
      : keys_{hash, equal, static_cast<detail::u32>(rt.ranks())},
        table_(make_table(rt, std::nullopt, entries)) {}

  hash_map(const runtime& rt, std::size_t capacity, detail::entry_range<value_type> entries = {},
           Hash hash = {}, Equal equal = {})
      : keys_{hash, equal, static_cast<detail::u32>(rt.ranks())},
        table_(make_table(rt, capacity, entries)) {}

  ref_type ref() const& {
    using index = detail::hash_index;
    return {table_ ? table_->base().template ref<index>() : detail::anchor_ref<index>(), keys_};
  }
  template <class Why = detail::a_ref_would_outlive_this_temporary>
  void ref() const&& = delete;
  array_id id() const { return table_ ? table_->base().id() : array_id::none; }
  std::size_t capacity() const { return table_ ? table_->capacity() : 0; }
  std::size_t size() const { return table_ ? table_->size() : 0; }

  /// Raises the capacity to at least this. Refs stay valid.
  void reserve(std::size_t entries) {
    if (!table_) throw error("this map has been moved from");
    table_->reserve(entries);
  }

  /// The entries, in no set order. It checks the map's structure as it goes.
  std::vector<value_type> to_vector() const {
    std::vector<value_type> entries;
    if (!table_) return entries;
    detail::hash_image image = table_->checked_image();
    for (const std::size_t slot : image.used_slots()) {
      entries.push_back(entry_in(image, slot));
      detail::require_that(find_in(image, entries.back().key) == slot,
                           "every key is once on the way of its hash");
    }
    return entries;
  }

 private:
  friend struct detail::map_access;

  using rules = detail::hash_rules<Key, Value, Hash, Equal>;
  using stored = detail::hash_entry<Key, Value>;

  static value_type entry_in(detail::hash_image& image, std::size_t slot) {
    if constexpr (rules::packed) {
      return {detail::key_of_word<Key>(detail::unstir(image.tag(slot))),
              detail::from_bits(detail::bits<Value>{{image.value(slot)}})};
    } else {
      detail::bits<stored> bytes{};
      std::memcpy(&bytes, image.entry(slot), sizeof(stored));
      const stored whole = detail::from_bits(bytes);
      return {whole.name.key, whole.value};
    }
  }

  template <class Take>
  void visit_own(const Take& take) const {
    if constexpr (rules::packed) {
      table_->visit_own_slots([&](detail::word tag, detail::word value) {
        const Key key = detail::key_of_word<Key>(detail::unstir(tag));
        take(std::addressof(key), &value);
      });
    } else {
      table_->visit_own_entries([&](const std::byte* bytes) {
        const auto whole = detail::object_at<stored>(bytes);
        take(std::addressof(whole.name.key), std::addressof(whole.value));
      });
    }
  }

  std::optional<std::size_t> find_in(detail::hash_image& image, const Key& key) const {
    const auto matches = [&](std::size_t slot) {
      return rules::packed || keys_.equal(entry_in(image, slot).key, key);
    };
    return image.find(keys_.tag_of(key), std::cref(matches));  // A copy would be on the heap.
  }

  void write_rows(const std::vector<value_type>& entries, std::vector<detail::word>& rows) const {
    rows.resize(entries.size() * detail::row_words(rules::packed ? 0 : detail::words_of<stored>));
    detail::word* row = rows.data();
    for (const auto& [key, value] : entries) {
      *row++ = keys_.tag_of(key);
      if constexpr (rules::packed) {
        *row++ = detail::to_bits(value).words[0];
      } else {
        const auto whole = detail::to_bits(stored{.name = {key, 0}, .value = value});
        row = std::ranges::copy(whole.words, row).out;
      }
    }
  }

  void check_keys(const std::vector<value_type>& entries) const {
    detail::hash_image seen((entries.size() / 2) + 1, 0);
    for (std::size_t i = 0; i < entries.size(); ++i) {
      const auto matches = [&](std::size_t slot) {
        return rules::packed || keys_.equal(entries[seen.value(slot)].key, entries[i].key);
      };
      // Placed tags may crowd one part of a table.
      const detail::word tag = detail::stir(keys_.tag_of(entries[i].key));
      if (const auto slot = seen.find(tag, std::cref(matches)))
        detail::throw_repeated_key(seen.value(*slot), i);
      seen.insert(tag, i);
    }
  }

  std::optional<std::size_t> most_on_a_rank(const runtime& rt,
                                            const detail::entry_range<value_type>& entries) const {
    if constexpr (detail::is_placed<Hash>) {
      if (keys_.ranks == 1) return std::nullopt;
      std::vector<std::size_t> counts(keys_.ranks);
      for (const value_type& one : entries.to_vector(rt)) ++counts[keys_.rank_of(one.key)];
      return std::ranges::max(counts);
    } else {
      return std::nullopt;
    }
  }

  std::unique_ptr<detail::hash_table> make_table(
      const runtime& rt, std::optional<std::size_t> capacity,
      const detail::entry_range<value_type>& entries) const {
    const auto for_rows = [&](const detail::hash_source::row_sink& take) {
      std::vector<detail::word> rows;
      entries.for_pieces(rt, [&](const std::vector<value_type>& piece) {
        write_rows(piece, rows);
        take(rows.data(), piece.size());
      });
    };
    const detail::hash_source source{.count = entries.size(),
                                     .most_on_a_rank = most_on_a_rank(rt, entries),
                                     .for_rows = for_rows,
                                     .check_keys = [&] { check_keys(entries.to_vector(rt)); }};
    return std::make_unique<detail::hash_table>(rt, capacity, rules::packed ? 0 : sizeof(stored),
                                                source);
  }

  rules keys_;
  std::unique_ptr<detail::hash_table> table_;
};

}  // namespace txlane
