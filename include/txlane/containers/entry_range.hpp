// The entries that a map is loaded from.
#pragma once

#include <initializer_list>
#include <vector>

#include <txlane/runtime/runtime.hpp>

namespace txlane::detail {

/// A view of a braced list, or of a contiguous range on the host or the device.
template <class Entry>
class entry_range {
 public:
  entry_range() = default;
  entry_range(std::initializer_list<Entry> entries)
      : first_(std::data(entries)), count_(entries.size()) {}
  template <range_of<Entry> Range>
  entry_range(const Range& entries) : first_(start_of(entries)), count_(std::size(entries)) {}

  size_t size() const { return count_; }

  entry_range part(size_t first, size_t count) const {
    entry_range some;
    some.first_ = first_ + first;
    some.count_ = count;
    return some;
  }

  std::vector<Entry> to_vector(const runtime& rt) const {
    return gather<Entry>(count_, [&](void* entries, size_t count) {
      backend& device = *backend_of(rt);
      if (count != 0) device.copy(entries, first_, count * sizeof(Entry), device.enter({}));
      return count;
    });
  }

 private:
  const Entry* first_ = nullptr;
  size_t count_ = 0;
};

}  // namespace txlane::detail
