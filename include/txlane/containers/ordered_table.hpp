// An ordered map's arrays behind their anchor: loaded, and replaced by larger ones as it grows.
#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <txlane/containers/anchor.hpp>
#include <txlane/containers/bitmap.hpp>

namespace txlane::detail {

/// `Store` is a tree_store or a chain_store.
template <class Entry, class Compare, class Store>
class ordered_table {
  using refs = Store::ref_type::table;

 public:
  /// It grows if it has no capacity.
  ordered_table(const runtime& rt, std::optional<size_t> capacity, std::vector<Entry> entries,
                const Compare& less)
      : less_(less),
        grows_(!capacity),
        anchor_(rt, sizeof(refs), grows_, [this] { make_room(); }),
        store_{rt,
               checked(capacity.value_or(std::clamp<size_t>(2 * entries.size(), 64, most)),
                       entries.size()),
               sort(entries)} {
    store_.join(id());
    const refs first = store_.table();
    anchor_.publish(&first);
  }
  ordered_table(const ordered_table&) = delete;
  ordered_table(ordered_table&&) = delete;
  ordered_table& operator=(const ordered_table&) = delete;
  ordered_table& operator=(ordered_table&&) = delete;
  ~ordered_table() = default;

  anchor_ref<refs> ref() const { return anchor_.ref<refs>(); }
  array_id id() const { return anchor_.id(); }
  bool grows() const { return grows_; }
  const anchor& base() const { return anchor_; }
  /// For a caller that keeps the turn.
  const Store& store() const { return store_; }

  size_t capacity() const {
    const auto turn = anchor_.keep_turn();
    return store_.capacity();
  }
  size_t size() const {
    const auto turn = anchor_.keep_turn();
    return store_.size();
  }
  std::vector<Entry> to_vector() const {
    const auto turn = anchor_.keep_turn();
    return store_.to_vector(less_);
  }

  void reserve(size_t entries) {
    const auto turn = anchor_.keep_turn();
    if (entries <= store_.capacity()) return;
    checked(entries, 0);
    const runtime& rt = anchor_.rt();
    std::unique_ptr<Store> next;
    refs published;
    anchor_.replace([&] {
      next.reset();
      // Longer arrays alone would leave every entry on the first ranks.
      next = rt.ranks() == 1 ? std::make_unique<Store>(rt, entries, store_)
                             : std::make_unique<Store>(rt, entries, store_.to_vector(less_));
      next->join(id());
      return &(published = next->table());
    });
    store_ = std::move(*next);
  }

 private:
  static constexpr size_t most = Store::most_entries;

  static size_t checked(size_t capacity, size_t loaded) {
    return checked_capacity(Store::name, capacity, loaded, most);
  }

  void make_room() {
    const size_t now = store_.capacity();
    if (now == most)
      throw error(std::string("a ") + Store::name + " cannot grow past " + std::to_string(most) +
                  " entries");
    // Each growth costs a round, and a small map little memory.
    reserve(std::min(most, now * (now < 1U << 15U ? 8 : 2)));
  }

  const std::vector<Entry>& sort(std::vector<Entry>& entries) const {
    const auto not_before = [&](const Entry& a, const Entry& b) { return !less_(a.key, b.key); };
    if (std::ranges::adjacent_find(entries, not_before) == entries.end()) return entries;

    struct numbered {
      Entry one;
      size_t number;
    };
    std::vector<numbered> all;
    all.reserve(entries.size());
    for (const Entry& one : entries) all.push_back({one, all.size()});
    std::ranges::sort(
        all, [&](const numbered& a, const numbered& b) { return less_(a.one.key, b.one.key); });
    for (size_t i = 0; i < all.size(); ++i) {
      if (i != 0 && not_before(all[i - 1].one, all[i].one))
        throw_repeated_key(std::min(all[i - 1].number, all[i].number),
                           std::max(all[i - 1].number, all[i].number));
      entries[i] = all[i].one;
    }
    return entries;
  }

  Compare less_;
  bool grows_;
  anchor anchor_;
  Store store_;
};

}  // namespace txlane::detail
