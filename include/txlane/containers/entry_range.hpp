// The entries that a map is loaded from.
#pragma once

#include <algorithm>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <vector>

#include <txlane/runtime/runtime.hpp>

namespace txlane::detail {

/// A view of a braced list, of a contiguous range on the host or the device, or of a stream.
template <class Entry>
class entry_range {
 public:
  using piece_sink = std::function<void(const std::vector<Entry>&)>;
  using stream = std::function<void(const piece_sink&)>;

  entry_range() = default;
  entry_range(std::initializer_list<Entry> entries)
      : first_(std::data(entries)), count_(entries.size()) {}
  template <range_of<Entry> Range>
  entry_range(const Range& entries) : first_(start_of(entries)), count_(std::size(entries)) {}

  /// `pieces` may be called more than once.
  static entry_range streamed(size_t count, const stream& pieces) {
    entry_range made;
    made.pieces_ = &pieces;
    made.count_ = count;
    return made;
  }

  size_t size() const { return count_; }

  /// A piece is still in the cache when it is taken.
  void for_pieces(const runtime& rt, const piece_sink& take) const {
    if (pieces_ != nullptr) return (*pieces_)(take);
    constexpr size_t most = std::max<size_t>(1, (size_t{1} << 20U) / sizeof(Entry));
    for (size_t done = 0; done < count_; done += most)
      take(copy_of(rt, done, std::min(most, count_ - done)));
  }

  std::vector<Entry> to_vector(const runtime& rt) const {
    if (pieces_ == nullptr) return copy_of(rt, 0, count_);
    std::vector<Entry> all;
    (*pieces_)([&](const std::vector<Entry>& piece) {
      all.reserve(count_);  // Here a collective stream tells the others if it fails.
      std::ranges::copy(piece, std::back_inserter(all));
    });
    return all;
  }

 private:
  std::vector<Entry> copy_of(const runtime& rt, size_t first, size_t count) const {
    return gather<Entry>(count, [&](void* entries, size_t /*count*/) {
      backend& device = *backend_of(rt);
      if (count != 0) device.copy(entries, first_ + first, count * sizeof(Entry), device.enter({}));
      return count;
    });
  }

  const Entry* first_ = nullptr;
  const stream* pieces_ = nullptr;
  size_t count_ = 0;
};

}  // namespace txlane::detail
