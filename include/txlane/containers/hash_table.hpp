// The arrays of a hash map, whatever its types, as the host builds, grows and checks them.
#pragma once

#include <bit>
#include <optional>
#include <vector>

#include <txlane/containers/anchor.hpp>
#include <txlane/containers/hash_index.hpp>
#include <txlane/containers/own_objects.hpp>
#include <txlane/containers/quota.hpp>

namespace txlane::detail {

/// A copy on the host. Slots are numbered through all the buckets.
class hash_image {
 public:
  hash_image(size_t buckets, size_t entry_size)
      : buckets_(buckets), entries_(buckets * bucket_slots * entry_size), entry_size_(entry_size) {}

  size_t slots() const { return buckets_.size() * bucket_slots; }
  bool used(size_t slot) const { return ((at(slot).head.used >> (slot % bucket_slots)) & 1U) != 0; }
  word tag(size_t slot) const { return word_in(at(slot).head.tags, slot % bucket_slots); }
  word value(size_t slot) const { return word_in(at(slot).words, slot % bucket_slots); }
  std::byte* entry(size_t slot) { return entries_.data() + (slot * entry_size_); }
  /// Scattered. In the order of their tags, the first entries would form one long run of buckets in
  /// any smaller map that they are inserted into.
  std::vector<size_t> used_slots() const;

  /// The first slot on the tag's way that has it and that `matches`.
  std::optional<size_t> find(word tag, const std::function<bool(size_t)>& matches) const;
  size_t insert(word tag, word value);

 private:
  friend class hash_table;

  const bucket& at(size_t slot) const { return buckets_[slot / bucket_slots]; }

  std::vector<bucket> buckets_;
  std::vector<std::byte> entries_;
  size_t entry_size_;
};

/// The inverse of stir().
word unstir(word x);

/// Of `hash_source::for_rows`.
TXLANE_DETAIL_INLINE size_t row_words(size_t entry_words) {
  return 1 + larger<size_t>(entry_words, 1);
}

/// The entries that a table starts with.
struct hash_source {
  using row_sink = std::function<void(const word* rows, size_t count)>;

  size_t count = 0;
  std::optional<size_t> most_on_a_rank;  ///< if the keys are placed
  /// Hands them out in pieces, as a row of words for each: its tag, and then its slot's word, or
  /// its entry if it has one.
  std::function<void(const row_sink&)> for_rows;
  /// Throws if two have the same key. It is called only if two have the same tag.
  std::function<void()> check_keys;
};

class hash_table {
 public:
  /// It grows if it has no capacity.
  hash_table(const runtime& rt, std::optional<size_t> capacity, size_t entry_size,
             const hash_source& from);
  hash_table(const hash_table&) = delete;
  hash_table(hash_table&&) = delete;
  hash_table& operator=(const hash_table&) = delete;
  hash_table& operator=(hash_table&&) = delete;
  ~hash_table() = default;

  const anchor& base() const { return anchor_; }
  size_t capacity() const;
  size_t size() const;
  void reserve(size_t entries);
  /// It throws if the buckets are inconsistent.
  hash_image checked_image() const;

  bool grows() const { return !now_.room; }
  /// Collective. One process gets `take(tag, value)` for each entry that is all in its slot.
  template <class Take>
  void visit_own_slots(const Take& take) const {
    for_each_own<bucket>(now_.buckets, [&](size_t /*number*/, const bucket& one) {
      for (u32 used = one.head.used; used != 0; used &= used - 1) {
        const int slot = std::countr_zero(used);
        take(one.head.tags[slot], one.words[slot]);
      }
    });
  }
  /// The same for entries that have objects to themselves.
  void visit_own_entries(const std::function<void(const std::byte*)>& take) const;

 private:
  static constexpr u32 usual_walk = 24;

  struct arrays {
    storage buckets;
    storage entries;
    std::optional<quota> room;
    u32 longest_walk = usual_walk;
  };

  arrays make_arrays(size_t buckets, const hash_image* from) const;
  arrays loaded(size_t buckets, const hash_source& from) const;
  hash_index index_of(const arrays& some) const;
  size_t in_whole_shares(size_t buckets) const;
  hash_image image() const;
  size_t count_entries() const;
  size_t count_as_fullest_rank() const;
  arrays moved(size_t buckets) const;
  void rebuild(size_t buckets, std::optional<size_t> capacity);
  void make_room();

  size_t entry_size_;
  size_t shares_;  ///< the ranks if its keys are placed, and otherwise 1
  anchor anchor_;
  arrays now_;
};

}  // namespace txlane::detail
